#pragma once

#include "plan/plan.h"

namespace riffle {

struct RankContext;

/// DISTINCT, collect_set, mode and percentiles would have to hold all values of a group. This gives
/// a plan that groups by those values first, so that they spread over ranks and spill like any
/// keys; or null if the node has no such call.
///
///   expand      a copy of the row for each set of values, and one for all other calls
///   aggregate   by keys and values: how often each occurs, and the other calls' results
///   window      for percentiles: the rank of each value in its group
///   aggregate   by keys
PlanPtr GroupByValuesFirst(const AggregateNode& node, const Plan& plan);

/// For a node that has such calls: whether all are percentiles that are better computed from a list
/// of each group's values. That must be safe even if all rows are in one group, and gains nothing
/// if values repeat or most threads would have no group. Collective.
bool SuitsLists(RankContext& context, const AggregateNode& node);

}  // namespace riffle
