#include <arrow/type.h>

#include "expr/call.h"
#include "plan/builders.h"
#include "sql/binder/queries.h"

namespace riffle::sql {
namespace {

using ast::SetOperation;

constexpr std::array kNames = {"UNION", "INTERSECT", "EXCEPT"};

/// Counts each distinct row on both sides, and gives it as often as the operation says.
PlanPtr Compare(const SetOperation& operation, const PlanPtr& flagged) {
  Exprs keys = AllColumns(*flagged);
  const ExprPtr is_left = keys.back();
  keys.pop_back();
  const PlanPtr counted =
      PlanAggregate(flagged, keys,
                    {ResolveAggregate({.name = "count", .filter = is_left}),
                     ResolveAggregate({.name = "count", .filter = Call("not", {is_left})})});
  const ExprPtr left = ColumnRef(keys.size(), arrow::int64());
  const ExprPtr right = ColumnRef(keys.size() + 1, arrow::int64());
  const ExprPtr zero = BigintLiteral(0);
  const bool intersects = operation.kind == SetOperation::kIntersect;
  const ExprPtr copies = Call(intersects ? "least" : "-", {left, right});
  PlanPtr kept = PlanFilter(
      counted, intersects || operation.all ? Call(">", {copies, zero}) : Call("=", {right, zero}));
  if (operation.all) kept = PlanExplode(kept, ResolveGenerator("repeat_row", {copies}, false));
  return PlanColumns(kept, FirstIndices(keys.size()));
}

}  // namespace

void Unify(std::vector<Exprs>& rows, const char* what) {
  for (const Exprs& row : rows) {
    if (row.size() != rows[0].size()) {
      Fail("{} has {} column(s) in one place and {} in another", what, rows[0].size(), row.size());
    }
  }
  for (size_t column = 0; column < rows[0].size(); ++column) {
    TypePtr type = rows[0][column]->type;
    for (const Exprs& row : rows) {
      if (type->Equals(row[column]->type)) continue;
      const TypePtr wider = WiderType(type, row[column]->type);
      if (!wider) {
        Fail("column {} of {} has both {} and {}", column + 1, what, SqlName(*type),
             SqlName(*row[column]->type));
      }
      type = wider;
    }
    for (Exprs& row : rows) row[column] = CastTo(row[column], type);
  }
}

PlanPtr BindSetOperation(const Context& context, const SetOperation& operation) {
  std::vector<PlanPtr> inputs;
  std::vector<Exprs> columns;
  for (const ast::QueryPtr& query : operation.inputs) {
    columns.push_back(AllColumns(*inputs.emplace_back(BindQuery(context, *query))));
  }
  Unify(columns, kNames[operation.kind]);
  const bool is_union = operation.kind == SetOperation::kUnion;
  if (!is_union || !operation.all) {
    for (const ExprPtr& column : columns[0]) CheckKey(column, operation.inputs[0]->place);
  }
  std::vector<std::string> names = inputs[0]->schema->field_names();
  if (!is_union) names.emplace_back("is_left");
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!is_union) columns[i].push_back(BoolLiteral(i == 0));
    inputs[i] = PlanProject(inputs[i], std::move(columns[i]), names);
  }
  const PlanPtr all = PlanUnion(std::move(inputs));
  if (!is_union) return Compare(operation, all);
  return operation.all ? all : PlanDistinct(all);
}

}  // namespace riffle::sql
