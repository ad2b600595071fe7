#include "plan/optimizer/infer_terms.h"

#include <arrow/type.h>

#include "expr/call.h"
#include "plan/builders.h"
#include "plan/optimizer/simplify.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

/// Null if the condition demands nothing of the columns.
ExprPtr DemandOn(const ExprPtr& condition, const IdSet& columns) {
  const bool is_or = IsCall(*condition, "or");
  if (!is_or && !IsCall(*condition, "and")) {
    return Within(IdsOf(condition), columns) && !CanFail(*condition) ? condition : nullptr;
  }
  Exprs demands;
  for (const ExprPtr& arg : condition->args) {
    const ExprPtr demand = DemandOn(arg, columns);
    if (demand) demands.push_back(demand);
    if (!demand && is_or) return nullptr;
  }
  return is_or ? Call("or", std::move(demands)) : Conjunction(demands);
}

/// Whether the term compares the column with constants. Other terms may cost more than they save,
/// or tell apart values that are equal, as 0.0 and -0.0 are.
bool BoundsColumn(const Expr& term, Id id) {
  if (IsCall(term, "or") || IsCall(term, "and")) {
    return std::ranges::all_of(term.args,
                               [&](const ExprPtr& arg) { return BoundsColumn(*arg, id); });
  }
  return (IsComparison(term) || IsCall(term, "in")) &&
         std::ranges::all_of(term.args, [&](const ExprPtr& arg) {
           return arg->kind == Expr::kLiteral || (arg->kind == Expr::kColumn && arg->index == id);
         });
}

void AddBounds(const Exprs& terms, Id id, Exprs& bounds) {
  std::ranges::copy_if(terms, std::back_inserter(bounds),
                       [&](const ExprPtr& term) { return BoundsColumn(*term, id); });
}

/// Adds what filters have ensured of a column.
void AddBounds(const Relation& relation, Id id, Exprs& bounds) {
  for (const Relation* step = &relation; step;) {
    if (step->kind == Relation::kFilter) AddBounds(step->exprs, id, bounds);
    const Relation* input = InputWith(*step, id);
    const bool may_pad = step->IsJoin(Match::kFull) ||
                         (input && input != step->input().get() && !step->IsJoin(Match::kInner));
    step = may_pad ? nullptr : input;
  }
}

}  // namespace

Exprs ImpliedByOrs(const Exprs& terms, const IdSet& columns) {
  Exprs implied;
  for (const ExprPtr& term : terms) {
    if (!IsCall(*term, "or") || Within(IdsOf(term), columns)) continue;
    implied = Concat(std::move(implied), TermsOf(DemandOn(term, columns)));
  }
  return implied;
}

Exprs ImpliedByEqualities(const Exprs& join_terms, const Relation& from, const Exprs& from_terms,
                          const Relation& to) {
  Exprs implied;
  for (const ExprPtr& term : join_terms) {
    const auto key = EquatesColumns(*term) ? AsKey(term, from.columns, to.columns) : std::nullopt;
    if (!key) continue;
    const Id id = (*key)[0]->index;
    Exprs bounds;
    AddBounds(from_terms, id, bounds);
    AddBounds(from, id, bounds);
    for (const ExprPtr& bound : bounds) implied.push_back(ReplaceColumns(bound, {id}, {(*key)[1]}));
  }
  return implied;
}

}  // namespace riffle::optimizer
