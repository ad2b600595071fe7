#pragma once

#include "exec/join/local_join.h"
#include "store/partition_store.h"

namespace riffle {

/// Joins one partition of two stores within a thread's memory. The smaller side is built. If that
/// is too large, both are cut again by another hash; where that cannot help, as with one huge key,
/// it is built in chunks, and the other side is streamed past each.
struct PartitionJoin {
  void Run(const BySide<const PartitionStore*>& stores, int partition, int depth = 0) const;

  RankContext& context;
  const JoinSpec& spec;
  JoinRules rules;
  HashIndex::Method method;
  const JoinOutput& output;
};

}  // namespace riffle
