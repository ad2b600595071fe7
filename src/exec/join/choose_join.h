#pragma once

#include <functional>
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

/// What is known of one side.
struct SideFacts {
  Extent extent;
  bool is_held = false;  ///< It takes its share of the budget already.
  /// Whether its keys would index a table directly. Asked only where that decides.
  std::function<bool()> has_dense_keys;
};

/// Obeys the strategy that was asked for unless the side is too large to broadcast. Collective.
JoinChoice ChooseJoin(RankContext& context, const PreparedJoin& join,
                      const BySide<SideFacts>& sides);

}  // namespace riffle
