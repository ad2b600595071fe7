#pragma once

#include <string>

#include "comm/rank_context.h"
#include "exec/join/prepared_join.h"

namespace riffle {

/// A side that takes up to this when built costs next to nothing to copy and build.
constexpr int64_t kTinySideBytes = 4 * kMiB;

struct JoinChoice {
  JoinStrategy strategy;  ///< Never kAuto.
  Side smaller;           ///< The side to broadcast, or to exchange first.
  std::string reason;
};

/// Obeys the strategy that was asked for unless the side is too large to broadcast. A side that
/// `is_held` takes its share of the budget already. Collective.
JoinChoice ChooseJoin(RankContext& context, const PreparedJoin& join, const BySide<Extent>& extents,
                      BySide<bool> is_held = {});

}  // namespace riffle
