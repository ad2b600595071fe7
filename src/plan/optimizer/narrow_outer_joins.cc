// An outer join need not give the padded rows that a condition above it would drop.

#include "plan/optimizer/rules.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

IdSet RejectedBy(const Exprs& terms) {
  IdSet rejected;
  for (const ExprPtr& term : terms) rejected = Plus(rejected, RejectedNulls(*term));
  return rejected;
}

[[gnu::noinline]] RelationPtr NarrowJoin(const RelationPtr& step, const IdSet& rejected) {
  if (step->match != Match::kLeft && step->match != Match::kFull) return step;
  const bool keeps_left = !Touches(rejected, step->inputs[kRight]->columns);
  const bool keeps_right =
      step->match == Match::kFull && !Touches(rejected, step->inputs[kLeft]->columns);
  Relation join = *step;
  join.match = keeps_left && keeps_right   ? Match::kFull
               : keeps_left || keeps_right ? Match::kLeft
                                           : Match::kInner;
  if (keeps_right && !keeps_left) {
    std::swap(join.inputs[kLeft], join.inputs[kRight]);
    if (join.hint.side) join.hint.side = Other(*join.hint.side);
  }
  return join.match == step->match ? step : Make(std::move(join));
}

/// `rejected` are the columns in which a NULL means that the row does not matter.
RelationPtr Narrow(RelationPtr step, IdSet rejected) {
  std::vector<IdSet> below(step->inputs.size());
  switch (step->kind) {
    case Relation::kFilter:
      below[0] = Plus(rejected, RejectedBy(step->exprs));
      break;
    case Relation::kCompute:
      for (size_t i = 0; i < step->made.size(); ++i) {
        if (Has(rejected, step->made[i])) rejected = Plus(rejected, StrictColumns(*step->exprs[i]));
      }
      [[fallthrough]];
    case Relation::kAggregate:
    case Relation::kExpand:
    case Relation::kExplode:
    case Relation::kRepartition:
    case Relation::kSort:
    case Relation::kSubquery:
      below[0] = rejected;
      break;
    case Relation::kJoin: {
      step = NarrowJoin(step, rejected);
      if (step->match == Match::kFull) break;
      const IdSet matched = Plus(rejected, RejectedBy(step->exprs));
      const bool drops_left = step->match == Match::kInner || step->match == Match::kSemi;
      below = {drops_left ? matched : rejected, matched};
      break;
    }
    default:
      break;
  }
  size_t next = 0;
  return MapInputs(step, [&](const RelationPtr& input) {
    return Narrow(input, Common(below[next++], input->columns));
  });
}

}  // namespace

void NarrowOuterJoins(Query& query) {
  query.Apply([](const RelationPtr& body) { return Narrow(body, {}); });
}

}  // namespace riffle::optimizer
