#pragma once

#include <memory>

#include <parquet/type_fwd.h>

#include "columns/column_type.h"

namespace parquet::arrow {
struct SchemaManifest;
}

namespace riffle {

/// The logical schema of a file. INT96 becomes Spark's TIMESTAMP, and annotations that Arrow has
/// no type for (ENUM, INTERVAL, BSON, times in UTC) are kept in the fields' metadata.
SchemaPtr SchemaOf(const parquet::arrow::SchemaManifest& manifest);

/// The inverse, for writing.
std::shared_ptr<parquet::SchemaDescriptor> ParquetSchemaOf(const arrow::Schema& schema);

/// Whether a flat column's values are the same bytes in Parquet's pages as in memory.
bool IsStoredAsHeld(const parquet::ColumnDescriptor& column, const arrow::DataType& type);

}  // namespace riffle
