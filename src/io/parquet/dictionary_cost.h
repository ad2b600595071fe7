#pragma once

#include <cstdint>
#include <vector>

namespace riffle {

/// How many of a chunk's first values its encoding is chosen from.
constexpr int64_t kEncodingSampleValues = 4096;

/// The bits a row would take with a dictionary, its entries included, if `rows` rows are like
/// `sample`: consecutive values, or their hashes.
double DictionaryBitsPerRow(std::vector<uint64_t> sample, double entry_bits, int64_t rows);

/// Whether a dictionary has grown so that the rest of its chunk is better off without.
bool DictionaryHasFailed(int64_t entries, int64_t rows_so_far);

}  // namespace riffle
