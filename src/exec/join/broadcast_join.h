#pragma once

#include <memory>

#include "comm/rank_context.h"
#include "exec/join/prepared_join.h"

namespace riffle {

/// Copies a side that is held in memory to all ranks and builds it once on each; the result streams
/// the other side past it, without an exchange. It takes `probe`, unless the side turns out too
/// large: then it returns null, and both can still be read. Collective.
std::unique_ptr<Source> BroadcastJoin(RankContext& context,
                                      const std::shared_ptr<const PreparedJoin>& join,
                                      Side built_side, Source& built,
                                      std::unique_ptr<Source>& probe);

}  // namespace riffle
