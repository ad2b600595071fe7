// Cuts out the parts of a plan that cannot have rows.

#include <arrow/type.h>

#include "plan/optimizer/rules.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

bool IsEmpty(const RelationPtr& step) { return step->kind == Relation::kEmpty; }

bool HasFalseTerm(const Relation& step) {
  return std::ranges::any_of(step.exprs,
                             [](const ExprPtr& term) { return IsBoolLiteral(*term, false); });
}

/// The rows of `kept`, with NULLs for the columns of `absent`.
RelationPtr Padded(const Query& query, const RelationPtr& kept, const Relation& absent) {
  Exprs nulls;
  for (const Id id : absent.columns) nulls.push_back(NullLiteral(query.FieldOf(id)->type()));
  return IsEmpty(kept) ? Empty(Plus(kept->columns, absent.columns))
                       : Compute(kept, absent.columns, std::move(nulls));
}

RelationPtr ShortenJoin(const Query& query, const RelationPtr& join) {
  const RelationPtr& left = join->inputs[kLeft];
  const RelationPtr& right = join->inputs[kRight];
  if (join->match == Match::kFull) {
    return IsEmpty(left)    ? Padded(query, right, *left)
           : IsEmpty(right) ? Padded(query, left, *right)
                            : join;
  }
  if (IsEmpty(left)) return Empty(join->columns);
  if (!IsEmpty(right) && !HasFalseTerm(*join)) return join;
  switch (join->match) {
    case Match::kLeft:
      return Padded(query, left, *right);
    case Match::kAnti:
      return left;
    case Match::kMark:
      return Compute(left, join->made, {BoolLiteral(false)});
    default:
      return Empty(join->columns);
  }
}

RelationPtr ShortenUnion(const RelationPtr& step) {
  Relation rest{.kind = Relation::kUnion, .made = step->made};
  for (size_t i = 0; i < step->inputs.size(); ++i) {
    if (IsEmpty(step->inputs[i])) continue;
    rest.inputs.push_back(step->inputs[i]);
    rest.variants.push_back(step->variants[i]);
  }
  if (rest.inputs.empty()) return Empty(step->made);
  if (rest.inputs.size() == 1) return Compute(rest.input(), rest.made, rest.variants[0]);
  return Make(std::move(rest));
}

RelationPtr Shorten(const Query& query, const RelationPtr& step) {
  if (step->inputs.empty() || step->kind == Relation::kRepartition) return step;
  if (step->kind == Relation::kJoin) return ShortenJoin(query, step);
  if (step->kind == Relation::kUnion) return ShortenUnion(step);
  if (step->kind == Relation::kAggregate && step->keys.empty()) return step;
  const bool is_empty = IsEmpty(step->input()) ||
                        (step->kind == Relation::kFilter && HasFalseTerm(*step)) ||
                        (step->kind == Relation::kLimit && step->limit == 0);
  return is_empty ? Empty(step->columns) : step;
}

}  // namespace

void RemoveEmpty(Query& query) {
  query.Apply([&](const RelationPtr& body) {
    return MapUpwards(body, [&](const RelationPtr& step) { return Shorten(query, step); });
  });
}

}  // namespace riffle::optimizer
