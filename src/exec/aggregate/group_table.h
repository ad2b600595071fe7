#pragma once

#include "exec/aggregate/group_index.h"
#include "expr/aggregate/aggregates.h"

namespace riffle {

/// The columns of `left`, and then those of `right`.
inline Batch SideBySide(Batch left, const Batch& right) {
  left.columns.append_range(right.columns);
  return left;
}

/// Rows whose first columns are keys, taken apart.
struct Keyed {
  Keyed(const Batch& batch, size_t key_count)
      : keys{batch.rows, {batch.columns.begin(), batch.columns.begin() + key_count}},
        rest{batch.rows, {batch.columns.begin() + key_count, batch.columns.end()}} {}

  Batch keys;
  Batch rest;
};

/// Groups and their states. Without keys there is always one group.
class GroupTable {
 public:
  GroupTable(const std::vector<ColumnType>& key_types, const Aggregates& aggregates,
             int redundant_bits = 0)
      : index_(key_types, redundant_bits), states_(aggregates, key_types.empty() ? 1 : 0) {}

  /// Returns the rows' groups, if there are keys.
  PoolVector<uint32_t> Update(const Keyed& inputs) {
    PoolVector<uint32_t> groups = GroupsOf(inputs.keys);
    states_.Update(inputs.rest, groups);
    return groups;
  }

  void Merge(const Keyed& states) { states_.Merge(states.rest, GroupsOf(states.keys)); }

  /// The keys, and then the states.
  Batch Contents() { return SideBySide({size(), index_.Keys().columns}, states_.States()); }

  int64_t size() const { return states_.size(); }
  int64_t ByteSize() const { return index_.ByteSize() + states_.ByteSize(); }

 private:
  PoolVector<uint32_t> GroupsOf(const Batch& keys) {
    if (keys.columns.empty()) return {};
    PoolVector<uint32_t> groups = index_.Add(keys);
    states_.Grow(index_.size());
    return groups;
  }

  GroupIndex index_;
  Accumulators states_;
};

}  // namespace riffle
