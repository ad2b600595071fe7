#pragma once

#include <atomic>
#include <optional>

#include "exec/join/hot_keys.h"
#include "kernels/bloom_filter.h"
#include "kernels/grouping.h"
#include "kernels/key_table.h"

namespace riffle {

/// Routes both sides of a join. Each thread of each rank gets a cell of partitions:
///   [ hashed keys ... | left spread, right copied | right spread, left copied ]
/// The last two take hot keys, and the NULL keys of a side whose unmatched rows are wanted.
/// Thread-safe.
class JoinRouter {
 public:
  JoinRouter(const RankContext& context, const JoinSpec& spec, HotKeys hot, int64_t bytes);

  uint32_t partitions() const { return cells_ * cell_size(); }

  /// The side that is copied into a partition, if any. Ranks own whole cells, so the partition
  /// may be counted from a rank's first.
  std::optional<Side> CopiedSide(uint32_t partition) const;

  int64_t CountKeysThatSpread(Side side) const { return std::ranges::count(spread_, side); }

  /// Has the keys of `side` fill a filter, which then drops rows of the other side.
  void UseFilter(Side side, BloomFilter& filter);
  int64_t filtered_rows() const { return filtered_rows_; }

  Grouping Route(Side side, const Batch& batch, uint64_t position);

 private:
  uint32_t cell_size() const { return hashed_per_cell_ + 2; }
  void Filter(Side side, std::span<const uint64_t> hashes, uint32_t dropped, uint32_t* targets);

  const JoinSpec& spec_;
  JoinRules rules_;
  uint32_t cells_;
  uint32_t hashed_per_cell_;
  std::vector<Side> spread_;
  KeyTable hot_;

  BloomFilter* filter_ = nullptr;
  Side filling_side_ = kRight;
  std::atomic<int64_t> tested_rows_ = 0;
  std::atomic<int64_t> filtered_rows_ = 0;
};

}  // namespace riffle
