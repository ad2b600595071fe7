#pragma once

#include <span>

#include "base/bytes.h"

// Parquet's DELTA_BINARY_PACKED. T is uint32_t or uint64_t; differences wrap around.

namespace riffle {

template <class T>
void EncodeDeltas(std::span<const T> values, ByteWriter& out);

/// Fills `values` with all values or the first ones. Leaves `in`, which must be padded, after all.
template <class T>
void DecodeDeltas(ByteReader& in, std::span<T> values, bool are_all = true);

}  // namespace riffle
