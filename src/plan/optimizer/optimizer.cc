#include "plan/optimizer/optimizer.h"

#include "plan/optimizer/rules.h"

namespace riffle {
namespace {

PlanPtr RunPasses(RankContext* context, const PlanPtr& plan) {
  using namespace optimizer;
  constexpr std::array kPasses = {
      // Filters move first, so that what a subquery is run for is small.
      PruneColumns, PushLimits, NarrowOuterJoins, PushFilters, Decorrelate,
      // Pruning tells which of a subquery's joins are needed, and so what is read twice.
      PushFilters, PruneColumns, InlineShared, ReadMembers, NarrowOuterJoins, PushFilters,
      Prefilter, FilterShared, RemoveEmpty, RemoveSorts, PushLimits, PruneColumns,
      // Ordering leaves the terms of each join as a filter above it.
      RestrictAggregates, OrderJoins, PushFilters, SplitOrJoins, JoinKeys, PruneColumns,
      OptimizeMapInputs};
  Query query = FromPlan(plan);
  query.context = context;
  for (const auto pass : kPasses) pass(query);
  return ToPlan(query, *plan);
}

}  // namespace

PlanPtr Optimize(RankContext& context, const PlanPtr& plan) { return RunPasses(&context, plan); }

PlanPtr OptimizeWithKnownStatistics(const PlanPtr& plan) { return RunPasses(nullptr, plan); }

}  // namespace riffle
