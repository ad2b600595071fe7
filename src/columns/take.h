#pragma once

#include "columns/batch.h"

namespace riffle {

/// Copies values of `width` bytes from the given rows to `out`, which need not be aligned.
void Gather(const char* values, int width, Rows rows, char* out);

/// The given rows, in that order. Text is shared with the source, not copied.
Column Take(const Column& column, Rows rows);
Batch Take(const Batch& batch, Rows rows);

/// The rows whose flag, a byte each, is `wanted`.
PoolVector<uint32_t> RowsWhere(std::string_view flags, char wanted);

/// A coded column as text; any other as it is.
Column Decoded(const Column& column);

/// A copy that keeps alive none of the source's memory but dictionaries with no more entries than
/// rows.
Batch Compacted(const Batch& batch);

/// The pieces one after another. Text stays coded if all pieces are and have few values.
Column Concatenate(std::span<const Column> pieces);
Batch Concatenate(std::span<const Batch> pieces);

}  // namespace riffle
