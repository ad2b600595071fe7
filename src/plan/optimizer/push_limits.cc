// Moves limits down to what they can shorten, and makes one step of a limit and its sort.

#include <limits>

#include "plan/optimizer/rules.h"

namespace riffle::optimizer {
namespace {

constexpr int64_t kAllRows = std::numeric_limits<int64_t>::max();

RelationPtr PushLimit(const RelationPtr& step) {
  if (step->kind != Relation::kLimit || !step->order.empty()) return step;
  if (step->limit >= kAllRows - step->offset) return step;
  const RelationPtr& below = step->input();
  const int64_t end = step->limit + step->offset;
  switch (below->kind) {
    case Relation::kCompute:
      return WithInputs(below, {PushLimit(WithInputs(step, {below->input()}))});
    case Relation::kSort: {
      Relation top = *step;
      top.inputs = below->inputs;
      top.order = below->order;
      return Make(std::move(top));
    }
    case Relation::kLimit: {
      if (below->offset >= kAllRows - end) return step;
      Relation both = *below;
      both.limit = std::clamp<int64_t>(below->limit - step->offset, 0, step->limit);
      both.offset += step->offset;
      return PushLimit(Make(std::move(both)));
    }
    case Relation::kUnion:
      return WithInputs(step, {MapInputs(below, [&](const RelationPtr& branch) {
                          return PushLimit(Limit(branch, end));
                        })});
    default:
      return step;
  }
}

}  // namespace

void PushLimits(Query& query) {
  query.Apply([](const RelationPtr& body) { return MapUpwards(body, PushLimit); });
}

}  // namespace riffle::optimizer
