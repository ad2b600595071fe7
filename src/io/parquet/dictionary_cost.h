#pragma once

#include <cstdint>
#include <vector>

namespace riffle {

/// How many of a chunk's first values its encoding is chosen from.
constexpr int64_t kEncodingSampleValues = 4096;

struct DictionaryEstimate {
  int64_t entries;
  double bits_per_row;  ///< The entries included.
};

/// What a dictionary would be for `rows` rows like `sample`: consecutive values, or their hashes.
DictionaryEstimate EstimateDictionary(std::vector<uint64_t> sample, double entry_bits,
                                      int64_t rows);

/// Whether a dictionary has grown so that the rest of its chunk is better off without.
bool DictionaryHasFailed(int64_t entries, int64_t rows_so_far);

}  // namespace riffle
