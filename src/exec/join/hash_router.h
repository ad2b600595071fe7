#pragma once

#include <atomic>

#include "exec/join/hot_keys.h"
#include "exec/join/join_router.h"
#include "kernels/bloom_filter.h"
#include "kernels/key_table.h"

namespace riffle {

/// Routes by the hash of the keys. If some are hot, the partitions form cells, one for each thread
/// of the ranks that found them:
///   [ hashed keys ... | left spread, right copied | right spread, left copied ]
/// Rows with a NULL key are dropped, or spread evenly if their side's unmatched rows are wanted.
class HashRouter final : public JoinRouter {
 public:
  /// How many partitions there are when `hashed` are wanted for the keys that are not hot.
  static uint32_t CountPartitions(uint32_t hashed, const HotKeys& hot);

  HashRouter(const PreparedJoin& join, uint32_t partitions, HotKeys hot);

  Grouping Route(Side side, const Batch& batch, uint64_t position) override;
  bool NeedsTags(Side side) const override;
  std::optional<Side> CopiedSide(uint32_t partition) const override;
  std::string Describe() const override { return "hot keys: " + hot_.description; }
  std::string DescribeHotKeys() const override { return hot_.cells > 0 ? hot_.description : ""; }

  const HotKeys& hot() const { return hot_; }

  /// Whether Route has seen a NULL key of the side.
  bool saw_nulls(Side side) const { return saw_nulls_[side]; }

  /// From now on, drops the rows whose keys' hashes are not in the filter, if there is one.
  void UseFilter(const BloomFilter* filter) { filter_ = filter; }
  int64_t filtered_rows() const { return filtered_rows_; }

 private:
  /// Targets are the hashed partitions, then these.
  uint32_t to_spread() const { return hashed_; }
  uint32_t to_copy() const { return hashed_ + 1; }
  uint32_t dropped() const { return hashed_ + 2; }

  void DivertHot(Side side, const EqualityKeys& keys, std::span<uint32_t> targets) const;
  void Filter(std::span<const uint64_t> hashes, std::span<uint32_t> targets);
  void PlaceInCells(Side side, uint64_t position, Grouping& grouping) const;

  const PreparedJoin& join_;
  HotKeys hot_;
  KeyTable hot_table_;
  uint32_t hashed_;
  BySide<std::atomic<bool>> saw_nulls_{};

  const BloomFilter* filter_ = nullptr;
  std::atomic<int64_t> tested_rows_ = 0;
  std::atomic<int64_t> filtered_rows_ = 0;
};

}  // namespace riffle
