#pragma once

#include <memory>

#include "exec/join/hot_keys.h"
#include "exec/join/join_router.h"
#include "kernels/hash_index.h"
#include "store/partition_store.h"

namespace riffle {

/// Both sides of a join, in the same partitions.
struct ExchangedSides {
  std::shared_ptr<const PreparedJoin> join;
  HashIndex::Method method;
  std::unique_ptr<JoinRouter> router;
  const HotKeys* hot = nullptr;  ///< The router's, if it goes by hashes.
  BySide<std::unique_ptr<PartitionStore>> stores;
  std::unique_ptr<Source> in_place;   ///< Stands for a side that has no store.
  BySide<bool> may_have_null_keys{};  ///< On any rank.
};

/// The splits are the partitions, which are joined as they are read; then come the copied rows
/// that stand alone in the result. Collective.
std::unique_ptr<Source> JoinPartitions(RankContext& context, ExchangedSides sides);

}  // namespace riffle
