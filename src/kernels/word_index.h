#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace riffle {

/// Searches a short sorted list of words without branches: a table on a word's high bits finds
/// the neighbourhood, and a fixed number of halving steps does the rest.
class WordIndex {
 public:
  explicit WordIndex(std::span<const uint64_t> sorted);

  /// For each word, how many of the list are smaller.
  void LowerBounds(std::span<const uint64_t> words, uint32_t* out) const;

 private:
  uint64_t min_ = 0;
  int shift_ = 0;
  uint32_t first_step_ = 0;
  std::vector<uint32_t> cell_begin_;
  std::vector<uint64_t> padded_;
};

}  // namespace riffle
