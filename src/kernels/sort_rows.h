#pragma once

#include "kernels/key_column.h"

namespace riffle {

/// The memory that SortRows needs for each row.
constexpr int64_t kSortBytesPerRow = 20;

/// The row numbers in the order of `keys`, which must not be empty. Stable.
///
/// Packs as many leading bits of the keys as fit beside the row number into one word, sorts those
/// words with SIMD, and repeats with the following bits for rows that tie.
PoolVector<uint32_t> SortRows(Keys keys);

/// Sorts with the widest SIMD instructions that the processor has.
void SortWords(std::span<uint64_t> words);

/// Puts in each of `places`, which ascend, the word that sorting would. Quicker while they are few.
void SelectWords(std::span<uint64_t> words, std::span<const uint32_t> places);

}  // namespace riffle
