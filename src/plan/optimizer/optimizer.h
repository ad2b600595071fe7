#pragma once

#include "plan/plan.h"

namespace riffle {

/// A plan with the same rows, column names and types that can be run: it has no subqueries, and its
/// joins have keys. Any order that the plan's rows had is kept. The same on every rank.
PlanPtr Optimize(const PlanPtr& plan);

}  // namespace riffle
