#pragma once

#include "columns/source.h"
#include "comm/rank_context.h"
#include "exec/join/prepared_join.h"
#include "plan/plan.h"

namespace riffle {

/// The plan of a join's other side, in which the scans that its keys come from drop the rows that
/// cannot match `rows`, a whole side that is cheap to read. The plan itself if there are none, or
/// it would not pay. `origin` tells the join and its side from others. Collective.
PlanPtr WithRuntimeFilters(RankContext& context, const PlanPtr& other, const PreparedJoin& join,
                           Side side, const Source& rows, uint64_t origin);

}  // namespace riffle
