#pragma once

#include "kernels/hash_index.h"

namespace riffle {

/// An index for numbers below `size` that lie close together: a bit for each says whether it is
/// present, and the count of the bits before it where its rows are. Neighbouring numbers have
/// neighbouring entries, so ordered searches read memory in order. Sought numbers may equal `size`.
std::unique_ptr<HashIndex> BuildDenseIndex(std::span<const uint64_t> numbers, uint64_t size,
                                           Rows rows, const Shares& shares);

/// Whether that takes no more memory than a hash table, or next to none.
bool IsDense(uint64_t size, int64_t rows);

}  // namespace riffle
