#pragma once

#include <memory>

#include "comm/rank_context.h"
#include "exec/join/join_router.h"
#include "exec/join/prepared_join.h"

// Routes a range join. Partitions are ranges of (the keys' hash, an interval's low end), so a key
// with many rows spans many. A row is at home where its interval begins, and is copied to each
// further partition that it reaches. Two rows that overlap meet where the later one is at home.

namespace riffle {

/// Whether the join has intervals with two ends, all of which can be put in one order.
bool CanRouteByIntervals(const PreparedJoin& join);

/// Samples both sides, and returns where the partitions begin. It lowers their count while rows
/// would be copied too often. Collective.
std::string ChooseIntervalRanges(RankContext& context, const PreparedJoin& join,
                                 const BySide<const Source*>& sources, uint32_t& partitions);

std::unique_ptr<JoinRouter> IntervalRouter(const PreparedJoin& join, uint32_t partitions,
                                           std::string_view ranges);

}  // namespace riffle
