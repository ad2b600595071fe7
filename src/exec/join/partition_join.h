#pragma once

#include "exec/join/built_side.h"
#include "store/partition_store.h"

namespace riffle {

/// Joins one partition of two sides within a thread's memory. The smaller side is built. If that
/// is too large, both are cut again by another hash; where that cannot help, as with one huge key,
/// it is built in chunks, and the other side is streamed past each.
struct PartitionJoin {
  using Stores = BySide<const PartitionStore*>;

  void Run(const Stores& stores, int partition, int depth = 0) const;

  /// The same where one side is a split that was not exchanged, and its store is null.
  void RunInPlace(Stores stores, const Source& in_place, int partition) const;

  RankContext& context;
  const PreparedJoin& join;
  JoinRules rules;
  HashIndex::Method method;
  BySide<SchemaPtr> schemas;         ///< Of the stored rows, which may have tags.
  BySide<std::vector<int>> columns;  ///< Those that are needed.
  const JoinOutput& output;
};

}  // namespace riffle
