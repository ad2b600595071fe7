#include "plan/optimizer/correlation.h"

#include <limits>

#include <arrow/type.h>

#include "expr/call.h"
#include "plan/optimizer/properties.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {

RelationPtr PerKey(Query& query, const Relation& step, const RelationPtr& input, const Ids& keys) {
  Relation keyed = step;
  keyed.inputs = {input};
  keyed.keys = Concat(keyed.keys, Minus(SetOf(keys), SetOf(step.keys)));
  if (step.kind != Relation::kLimit || keys.empty()) return Make(std::move(keyed));

  std::vector<SortKey> order = step.order.empty() ? OrderOf(*input) : step.order;
  if (order.empty()) order = {{keys[0]}};
  std::vector<TypePtr> types;
  for (const SortKey& key : order) types.push_back(query.FieldOf(key.column)->type());
  const WindowCall call = ResolveWindowCall({.name = "row_number"}, std::nullopt, types);
  const Id number = query.NewColumn("row_number", call.call.type);
  Exprs terms;
  if (step.offset > 0) terms.push_back(Call(">", {query.Ref(number), BigintLiteral(step.offset)}));
  if (step.limit < std::numeric_limits<int64_t>::max() - step.offset) {
    terms.push_back(Call("<=", {query.Ref(number), BigintLiteral(step.offset + step.limit)}));
  }
  return Filter(Make({.kind = Relation::kWindow,
                      .inputs = {input},
                      .made = {number},
                      .keys = keyed.keys,
                      .order = order,
                      .calls = {call}}),
                terms);
}

RelationPtr JoinGroups(Query& query, const RelationPtr& input, const Uncorrelated& groups) {
  Relation aggregate = *groups.rows;
  const Id present = query.NewColumn("present", arrow::boolean());
  Ids results;
  Exprs values;
  for (size_t i = 0; i < aggregate.calls.size(); ++i) {
    const ExprPtr for_none = ResultForNoRows(aggregate.calls[i].call);
    if (IsNullLiteral(*for_none)) continue;
    Id& id = aggregate.made[i];
    results.push_back(id);
    id = query.NewColumn(query.FieldOf(id));
    values.push_back(
        CastTo(Call("case", {query.Ref(present), query.Ref(id), for_none}), for_none->type));
  }
  const RelationPtr marked = Compute(Make(std::move(aggregate)), {present}, {BoolLiteral(true)});
  return Compute(Join(Match::kLeft, input, marked, groups.terms), results, values);
}

}  // namespace riffle::optimizer
