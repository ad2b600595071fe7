#pragma once

#include "plan/optimizer/relation.h"

// The optimizer's passes, each in the file of its name. docs/optimizer.md describes them.

namespace riffle::optimizer {

Query FromPlan(const PlanPtr& plan);
PlanPtr ToPlan(const Query& query, const Plan& original);

void Decorrelate(Query& query);
void FilterShared(Query& query);
void InlineShared(Query& query);
void JoinKeys(Query& query);
void NarrowOuterJoins(Query& query);
void OptimizeMapInputs(Query& query);
void OrderJoins(Query& query);
void Prefilter(Query& query);
void PruneColumns(Query& query);
void PushFilters(Query& query);
void PushLimits(Query& query);
void ReadMembers(Query& query);
void RemoveEmpty(Query& query);
void RemoveSorts(Query& query);
void RestrictAggregates(Query& query);
void SplitOrJoins(Query& query);

/// PushFilters for one relation, with `terms` as a filter above it.
RelationPtr PushTerms(const RelationPtr& relation, const Exprs& terms);

}  // namespace riffle::optimizer
