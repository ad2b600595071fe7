// Computes the operands of a join's equalities below it, so that they are columns of one type.

#include <arrow/type.h>

#include "expr/call.h"
#include "expr/kernel.h"
#include "plan/builders.h"
#include "plan/optimizer/rules.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

/// A join computes keys and the ends of ranges for all rows of a side. This keeps a user's function
/// from the rows that an earlier term on that side rules out, which an outer join has not dropped.
void GuardUsersCalls(Relation& join) {
  for (const Side side : kSides) {
    const IdSet& columns = join.inputs[side]->columns;
    Exprs guards;
    for (ExprPtr& term : join.exprs) {
      if (Within(IdsOf(term), columns)) {
        guards.push_back(term);
      } else if (!guards.empty() && RunsUserCode(*term)) {
        term = Rewrite(term, [&](const ExprPtr& part) -> ExprPtr {
          if (!RunsUserCode(*part)) return part;
          const IdSet ids = IdsOf(part);
          if (ids.empty() || !Within(ids, columns)) return nullptr;
          return CastTo(Call("case", {Conjunction(guards), part}), part->type);
        });
      }
    }
  }
}

RelationPtr WithKeyColumns(Query& query, const RelationPtr& step) {
  if (step->kind != Relation::kJoin) return step;
  Relation join = *step;
  GuardUsersCalls(join);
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
