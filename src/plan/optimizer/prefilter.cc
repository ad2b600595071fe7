// A term that needs a guard stays above the joins that may drop the rows it fails for. A copy that
// cannot fail goes ahead of it to its table, and lets through each batch that it cannot decide.

#include <arrow/type.h>

#include "base/error.h"
#include "expr/evaluate.h"
#include "expr/kernel.h"
#include "plan/optimizer/rules.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

ExprPtr TrueWhereItFails(const Query& query, const ExprPtr& term) {
  const IdSet ids = IdsOf(term);
  const ExprPtr body = ReplaceColumns(
      term, [&](Id id) { return ColumnRef(PlaceOf(ids, id), query.FieldOf(id)->type()); });
  const auto test = [body](const Inputs& in) {
    Batch batch{in.rows};
    for (size_t i = 0; i < in.columns.size(); ++i) batch.columns.push_back(in.Expanded(i));
    try {
      return Evaluate(*body, batch);
    } catch (const Error&) {
      return Broadcast(BoolLiteral(true)->value, in.rows);
    }
  };
  Kernel kernel;
  kernel.traits.propagates_null = false;
  kernel.compute = test;
  return MakeCall("may_satisfy", arrow::boolean(), query.Refs(ids), std::move(kernel),
                  ToString(*body));
}

/// Whether a filter on these columns could pass a join.
bool PassesJoin(const Relation& step, const IdSet& ids) {
  if (step.kind == Relation::kCompute || step.kind == Relation::kFilter) {
    return Within(ids, step.input()->columns) && PassesJoin(*step.input(), ids);
  }
  if (step.kind != Relation::kJoin || step.match == Match::kFull) return false;
  return Within(ids, step.inputs[kLeft]->columns) ||
         (step.match == Match::kInner && Within(ids, step.inputs[kRight]->columns));
}

RelationPtr AddCopies(const Query& query, const RelationPtr& step) {
  if (step->kind != Relation::kFilter) return step;
  Exprs copies;
  for (const ExprPtr& term : step->exprs) {
    if (NeedsGuard(*term) && !IsConstant(*term) && !RunsUserCode(*term) &&
        PassesJoin(*step->input(), IdsOf(term))) {
      copies.push_back(TrueWhereItFails(query, term));
    }
  }
  return copies.empty() ? step : Filter(PushTerms(step->input(), copies), step->exprs);
}

}  // namespace

void Prefilter(Query& query) {
  query.Apply([&](const RelationPtr& body) {
    return MapUpwards(body, [&](const RelationPtr& step) { return AddCopies(query, step); });
  });
}

}  // namespace riffle::optimizer
