// To the other rules, what a user's function makes of batches is a table. Its input is a query of
// its own.

#include "plan/optimizer/optimizer.h"
#include "plan/optimizer/rules.h"

namespace riffle::optimizer {
namespace {

RelationPtr WithOptimizedInput(RankContext* context, const RelationPtr& step) {
  if (step->kind != Relation::kTable || step->origin->As<MapBatchesNode>() == nullptr) return step;
  const auto plan = std::make_shared<Plan>(*step->origin);
  PlanPtr& input = std::get<MapBatchesNode>(plan->node).input;
  input = context ? Optimize(*context, input) : OptimizeWithKnownStatistics(input);
  Relation table = *step;
  table.origin = plan;
  return Make(std::move(table));
}

}  // namespace

void OptimizeMapInputs(Query& query) {
  query.Apply([&](const RelationPtr& body) {
    return MapUpwards(body, std::bind_front(WithOptimizedInput, query.context));
  });
}

}  // namespace riffle::optimizer
