#pragma once

#include "kernels/hash_index.h"

namespace riffle {

/// Finds the intervals that overlap a given one, among the rows of one key. Each result takes
/// logarithmic time at worst, however long or nested the intervals are. Thread-safe once built.
///
/// A key's rows are ordered by their high ends, so those that reach the sought interval are a
/// suffix. Each points to the next with a lesser low end, which skips those that begin after it.
class IntervalIndex {
 public:
  /// The most memory for each row, while it is being built.
  static constexpr int64_t kBytesPerRow = 64;

  /// `matches`, `lows` and `highs` are by row. Each row's match is the place of its key's rows; a
  /// row with an empty one is left out.
  IntervalIndex(std::span<const Match> matches, std::span<const uint64_t> lows,
                std::span<const uint64_t> highs);

  /// The indexed rows. Those of a key keep their place, but not their order.
  Rows rows() const { return rows_; }

  /// Drops from each match the entries whose high end is below the sought low one.
  void DropThoseBelow(std::span<const uint64_t> lows, std::span<Match> matches) const;

  /// The first entry from `entry` on whose low end is at most `high`; `end` or more if none is.
  uint32_t NextReaching(uint64_t high, uint32_t entry, uint32_t end) const {
    while (entry < end && nodes_[entry].low > high) {
      const Node& node = nodes_[entry];
      entry = node.lesser < end && nodes_[node.leap].low > high ? node.leap : node.lesser;
    }
    return entry;
  }

  int64_t ByteSize() const {
    return rows_.size() * (sizeof(uint32_t) + sizeof(uint64_t) + sizeof(Node));
  }

 private:
  struct Node {
    uint64_t low;
    uint32_t lesser;
    uint32_t leap;  // Further along the same chain, at skew-binary distances.
  };

  PoolVector<uint32_t> rows_;
  PoolVector<uint64_t> highs_;
  PoolVector<Node> nodes_;
};

}  // namespace riffle
