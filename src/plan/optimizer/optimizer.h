#pragma once

#include "plan/plan.h"

namespace riffle {

/// A plan with the same rows, column names and types that can be run: it has no subqueries, and its
/// joins have keys. Any order that the plan's rows had is kept. Collective, and the same
/// on every rank.
PlanPtr Optimize(RankContext& context, const PlanPtr& plan);

/// The same without opening any file, and so perhaps with joins in a poor order.
PlanPtr OptimizeWithKnownStatistics(const PlanPtr& plan);

}  // namespace riffle
