#include "kernels/grouping.h"

namespace riffle {

Grouping Grouping::Of(std::span<const uint32_t> partitions, uint32_t partition_count) {
  PoolVector<uint32_t> counts(partition_count + 1, 0);
  uint32_t* __restrict cursors = counts.data();
  for (const uint32_t partition : partitions) ++cursors[partition];

  Grouping grouping;
  for (uint32_t partition = 0, begin = 0; partition <= partition_count; ++partition) {
    const uint32_t count = std::exchange(cursors[partition], begin);
    if (count > 0 && partition < partition_count) {
      grouping.groups.push_back({partition, begin, count});
    }
    begin += count;
  }
  grouping.rows.resize(partitions.size());
  uint32_t* __restrict rows = grouping.rows.data();
  for (uint32_t row = 0; row < partitions.size(); ++row) rows[cursors[partitions[row]]++] = row;
  return grouping;
}

Grouping Grouping::AllTo(uint32_t row_count, uint32_t begin, uint32_t end) {
  Grouping grouping{FirstRows(row_count), {}};
  for (uint32_t partition = begin; partition < end && row_count > 0; ++partition) {
    grouping.groups.push_back({partition, 0, row_count});
  }
  return grouping;
}

}  // namespace riffle
