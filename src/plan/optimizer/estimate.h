#pragma once

#include "columns/source.h"
#include "plan/plan.h"

namespace riffle {

struct RankContext;

/// A guess at a plan's result on all ranks together. Not collective, and the same on every rank.
Extent EstimateExtent(const Plan& plan);

/// A guess, of at least 1, at how many different values `keys` take. Collective: it samples files.
int64_t EstimateGroups(RankContext& context, const PlanPtr& input, const Exprs& keys);

/// The rows of the table that a plan filters and projects; nothing if it does more than that.
std::optional<int64_t> MostRows(const Plan& plan);

}  // namespace riffle
