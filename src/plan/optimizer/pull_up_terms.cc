#include "expr/call.h"
#include "plan/optimizer/correlation.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

/// Takes terms past an aggregate, window or limit. Each must keep or drop whole groups, or be an
/// equality, whose inner operand then divides the groups.
std::optional<Uncorrelated> PastGroups(Query& query, const Relation& step, Uncorrelated below,
                                       const IdSet& outer) {
  if (step.kind == Relation::kAggregate && step.keys.empty()) return std::nullopt;
  const IdSet per_group = Plus(outer, SetOf(step.keys));
  Ids keys;
  for (ExprPtr& term : below.terms) {
    if (Within(IdsOf(term), per_group)) continue;
    const auto key = AsKey(term, outer, below.rows->columns);
    if (!key) return std::nullopt;
    keys.push_back(query.ColumnFor(below.rows, (*key)[kRight]));
    term = Call(term->name, {(*key)[kLeft], query.Ref(keys.back())});
  }
  return Uncorrelated{PerKey(query, step, below.rows, keys), below.terms};
}

[[gnu::noinline]] Uncorrelated PastCondition(Relation step, const std::vector<Uncorrelated>& inputs,
                                             const IdSet& outer) {
  Exprs pulled;
  for (size_t i = 0; i < inputs.size(); ++i) {
    step.inputs[i] = inputs[i].rows;
    pulled = Concat(std::move(pulled), inputs[i].terms);
  }
  Exprs kept;
  for (const ExprPtr& term : step.exprs) {
    const bool goes = Touches(IdsOf(term), outer) || (!pulled.empty() && NeedsGuard(*term));
    (goes ? pulled : kept).push_back(term);
  }
  if (step.kind == Relation::kFilter) return {Filter(step.input(), kept), pulled};
  step.exprs = std::move(kept);
  return {Make(std::move(step)), pulled};
}

}  // namespace

std::optional<Uncorrelated> PullUpTerms(Query& query, const RelationPtr& subquery,
                                        const IdSet& outer) {
  if (subquery->outer.empty()) return Uncorrelated{subquery};
  const Relation& step = *subquery;
  if (step.kind == Relation::kFilter || step.IsJoin(Match::kInner)) {
    std::vector<Uncorrelated> inputs;
    for (const RelationPtr& input : step.inputs) {
      auto pulled = PullUpTerms(query, input, outer);
      if (!pulled) return std::nullopt;
      inputs.push_back(std::move(*pulled));
    }
    return PastCondition(step, inputs, outer);
  }

  const bool is_right_correlated = step.inputs.size() > 1 && Touches(step.inputs[1]->outer, outer);
  if (step.kind == Relation::kUnion || step.IsJoin(Match::kFull) || is_right_correlated ||
      Touches(step.reads, outer)) {
    return std::nullopt;
  }
  auto below = PullUpTerms(query, step.input(), outer);
  if (!below) return std::nullopt;
  if (step.kind == Relation::kAggregate || step.kind == Relation::kWindow ||
      step.kind == Relation::kLimit) {
    return PastGroups(query, step, std::move(*below), outer);
  }
  std::vector<RelationPtr> inputs = step.inputs;
  inputs[0] = below->rows;
  return Uncorrelated{WithInputs(subquery, std::move(inputs)), below->terms};
}

}  // namespace riffle::optimizer
