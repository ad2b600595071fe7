#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "kernels/key_column.h"
#include "kernels/word_index.h"

namespace riffle {

/// Finds the range between splitters that each row falls in. Rows and splitters compare by
/// (keys, position), so that even equal keys spread over ranges, in their original order.
/// Thread-safe.
class RangeClassifier {
 public:
  /// The splitters must be in order.
  RangeClassifier(Keys splitters, std::vector<uint64_t> positions);

  /// For each row, how many splitters are not after it. Row i is at `first_position` + i.
  PoolVector<uint32_t> Classify(const Keys& keys, uint64_t first_position) const;

 private:
  struct Ties;

  /// One key of all splitters, as words. Text has none, and is compared directly.
  struct Level {
    std::vector<uint64_t> null_words;
    std::vector<std::vector<uint64_t>> value_words;
  };

  void ClassifyChunk(const Keys& keys, uint64_t first_position, Ties& ties, uint32_t* ranges) const;
  void PlaceByFirstKey(const KeyColumn& key, Ties& ties, uint32_t* ranges) const;
  void NarrowByValue(size_t level, const KeyColumn& key, size_t first_word, Ties& ties,
                     uint32_t* ranges) const;

  Keys splitters_;
  std::vector<uint64_t> positions_;
  std::vector<Level> levels_;

  // The first key, where most rows are decided, has an index over its values' first words.
  uint32_t values_begin_ = 0;
  uint32_t values_end_ = 0;
  std::string_view shared_prefix_;
  std::vector<uint64_t> first_words_;
  std::vector<uint32_t> equal_end_;  // Where the run of equal first words from each one ends.
  std::optional<WordIndex> index_;
};

}  // namespace riffle
