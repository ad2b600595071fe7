// Computes the operands of a join's equalities below it, so that they are columns of one type.

#include <arrow/type.h>

#include "expr/call.h"
#include "plan/optimizer/rules.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

RelationPtr WithKeyColumns(Query& query, const RelationPtr& step) {
  if (step->kind != Relation::kJoin) return step;
  Relation join = *step;
  for (ExprPtr& term : join.exprs) {
    const auto key = AsKey(term, step->inputs[kLeft]->columns, step->inputs[kRight]->columns);
    if (!key || EquatesColumns(*term)) continue;
    const TypePtr type = WiderType((*key)[kLeft]->type, (*key)[kRight]->type);
    if (!type) continue;
    Exprs columns;
    for (const Side side : kSides) {
      columns.push_back(query.Ref(query.ColumnFor(join.inputs[side], CastTo((*key)[side], type))));
    }
    term = Call(term->name, std::move(columns));
  }
  return Make(std::move(join));
}

}  // namespace

void JoinKeys(Query& query) {
  query.Apply([&](const RelationPtr& body) {
    return MapUpwards(body, [&](const RelationPtr& step) { return WithKeyColumns(query, step); });
  });
}

}  // namespace riffle::optimizer
