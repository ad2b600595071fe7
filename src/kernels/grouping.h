#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "columns/batch.h"

namespace riffle {

/// The rows of a batch, gathered by the partition that they go to.
struct Grouping {
  struct Group {
    uint32_t partition;
    uint32_t begin;
    uint32_t count;
  };

  /// Row i goes to partitions[i], or nowhere if that is `partition_count`. Stable.
  static Grouping Of(std::span<const uint32_t> partitions, uint32_t partition_count);

  /// All rows go to each of the partitions from `begin` to `end`, which is excluded.
  static Grouping AllTo(uint32_t row_count, uint32_t begin, uint32_t end);

  Rows RowsOf(const Group& group) const { return {&rows[group.begin], group.count}; }

  PoolVector<uint32_t> rows;
  std::vector<Group> groups;  ///< By partition; none is empty. Groups may share rows.
};

}  // namespace riffle
