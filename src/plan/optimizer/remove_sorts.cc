// Removes the sorts whose order nothing above them can see.

#include "plan/optimizer/properties.h"
#include "plan/optimizer/rules.h"

namespace riffle::optimizer {
namespace {

bool ObservesInput(const Relation& step, bool is_observed) {
  switch (step.kind) {
    case Relation::kSort:
    case Relation::kJoin:
      return false;
    case Relation::kLimit:
    case Relation::kWindow:
      return step.order.empty();
    case Relation::kNumberRows:
      return true;
    case Relation::kAggregate:
      return std::ranges::any_of(step.calls,
                                 [](const WindowCall& call) { return ObservesOrder(call.call); });
    default:
      return is_observed;
  }
}

RelationPtr Remove(const RelationPtr& step, bool is_observed) {
  const bool below = ObservesInput(*step, is_observed);
  RelationPtr rest =
      MapInputs(step, [&](const RelationPtr& input) { return Remove(input, below); });
  if (step->kind != Relation::kSort) return rest;
  const std::vector<SortKey> given = OrderOf(*rest->input());
  const bool is_sorted =
      std::ranges::mismatch(step->order, given, [](const SortKey& a, const SortKey& b) {
        return a.column == b.column && a.descending == b.descending &&
               a.nulls_first == b.nulls_first;
      }).in1 == step->order.end();
  return !is_observed || is_sorted || IsUnique(*rest->input(), {}) ? rest->input() : rest;
}

}  // namespace

void RemoveSorts(Query& query) {
  query.Apply([](const RelationPtr& body) { return Remove(body, true); });
}

}  // namespace riffle::optimizer
