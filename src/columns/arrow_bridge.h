#pragma once

#include <memory>

#include <arrow/type_fwd.h>

#include "columns/batch.h"

namespace riffle {

/// Casts the array to `type` if it has another. Shares fixed-width values, and keeps a
/// dictionary of strings coded.
Column FromArrow(std::shared_ptr<arrow::Array> array, const TypePtr& type);

std::shared_ptr<arrow::Array> ToArrow(const Column& column, const TypePtr& type);
std::shared_ptr<arrow::RecordBatch> ToArrow(const Batch& batch, const SchemaPtr& schema);
std::shared_ptr<arrow::Buffer> ToArrow(const Buffer& buffer);

/// Packs a byte per row into a bit per row.
std::shared_ptr<arrow::Buffer> ToBitmap(const Buffer& flags);

/// Converts values that fit `to`, and fails on one that does not.
Column Cast(const Column& column, const TypePtr& from, const TypePtr& to);

}  // namespace riffle
