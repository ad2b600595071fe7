#include "plan/builders.h"

#include <arrow/type.h>

#include "expr/call.h"

namespace riffle {
namespace {

arrow::FieldVector FieldsOf(const Exprs& exprs, const Plan& input) {
  const std::vector<std::string> names = input.schema->field_names();
  arrow::FieldVector fields;
  for (const ExprPtr& expr : exprs) {
    fields.push_back(expr->kind == Expr::kColumn
                         ? input.schema->field(expr->index)
                         : arrow::field(ToString(*expr, names).substr(0, 60), expr->type));
  }
  return fields;
}

template <class Node>
PlanPtr WithFields(Node node, const arrow::FieldVector& fields) {
  std::string name = node.input->name;
  return std::make_shared<Plan>(std::move(node), arrow::schema(fields), std::move(name));
}

template <class Node>
PlanPtr WithMoreFields(Node node, const arrow::FieldVector& added) {
  arrow::FieldVector fields = node.input->schema->fields();
  fields.append_range(added);
  return WithFields(std::move(node), fields);
}

}  // namespace

Exprs AllColumns(const Plan& plan) {
  Exprs columns;
  for (const auto& field : plan.schema->fields()) {
    columns.push_back(ColumnRef(columns.size(), field->type()));
  }
  return columns;
}

Exprs Conjuncts(const ExprPtr& condition) {
  if (!condition) return {};
  if (!IsCall(*condition, "and")) return {condition};
  Exprs terms;
  for (const ExprPtr& arg : condition->args) {
    std::ranges::move(Conjuncts(arg), std::back_inserter(terms));
  }
  return terms;
}

ExprPtr Conjunction(const Exprs& terms) {
  if (terms.size() > 1) return Call("and", terms);
  return terms.empty() ? nullptr : terms[0];
}

PlanPtr PlanValues(Batch rows, SchemaPtr schema) {
  return std::make_shared<Plan>(ValuesNode{std::move(rows)}, std::move(schema), "values");
}

PlanPtr PlanOneRow() { return PlanValues({1, {}}, arrow::schema(arrow::FieldVector{})); }

PlanPtr PlanFilter(const PlanPtr& input, const ExprPtr& condition) {
  return condition ? PlanSameColumns(FilterNode{input, condition}) : input;
}

PlanPtr PlanProject(const PlanPtr& input, Exprs columns, std::vector<std::string> names) {
  arrow::FieldVector fields = names.empty() ? FieldsOf(columns, *input) : arrow::FieldVector{};
  for (size_t i = 0; i < names.size(); ++i) {
    fields.push_back(columns[i]->kind == Expr::kColumn
                         ? input->schema->field(columns[i]->index)->WithName(names[i])
                         : arrow::field(std::move(names[i]), columns[i]->type));
  }
  return WithFields(ProjectNode{input, std::move(columns)}, fields);
}

PlanPtr PlanColumns(const PlanPtr& input, const std::vector<int>& columns) {
  Exprs references(columns.size());
  std::ranges::transform(columns, references.begin(),
                         [&](int column) { return ColumnRef(column, *input->schema); });
  return PlanProject(input, std::move(references));
}

std::optional<std::vector<int>> PickedColumns(const Plan& plan) {
  const auto* project = plan.As<ProjectNode>();
  if (project == nullptr) return std::nullopt;
  std::vector<int> columns;
  for (const ExprPtr& column : project->columns) {
    if (column->kind != Expr::kColumn) return std::nullopt;
    columns.push_back(column->index);
  }
  return columns;
}

PlanPtr PlanNumberRows(const PlanPtr& input) {
  return WithMoreFields(NumberRowsNode{input}, {arrow::field("row", arrow::int64())});
}

PlanPtr PlanExplode(const PlanPtr& input, GeneratorCall generator) {
  const SchemaPtr added = generator.schema;
  return WithMoreFields(ExplodeNode{input, std::move(generator)}, added->fields());
}

PlanPtr PlanExpand(const PlanPtr& input, std::vector<Exprs> projections) {
  const arrow::FieldVector fields = FieldsOf(projections.at(0), *input);
  return WithFields(ExpandNode{input, std::move(projections)}, fields);
}

PlanPtr PlanAggregate(const PlanPtr& input, Exprs keys, std::vector<AggregateCall> calls) {
  arrow::FieldVector fields = FieldsOf(keys, *input);
  for (const AggregateCall& call : calls) fields.push_back(arrow::field(call.name, call.type));
  return WithFields(AggregateNode{input, std::move(keys), std::move(calls)}, fields);
}

PlanPtr PlanDistinct(const PlanPtr& input) { return PlanAggregate(input, AllColumns(*input), {}); }

PlanPtr PlanWindow(WindowNode node) {
  arrow::FieldVector added;
  for (const auto& [call, frame] : node.calls) added.push_back(arrow::field(call.name, call.type));
  return WithMoreFields(std::move(node), added);
}

PlanPtr PlanSubquery(SubqueryNode node) {
  const bool is_test = node.kind == SubqueryNode::kExists || node.kind == SubqueryNode::kIn;
  const arrow::FieldVector added = is_test
                                       ? arrow::FieldVector{arrow::field("found", arrow::boolean())}
                                       : node.subquery->schema->fields();
  return WithMoreFields(std::move(node), added);
}

PlanPtr PlanUnion(std::vector<PlanPtr> inputs) {
  const SchemaPtr schema = inputs.at(0)->schema;
  return std::make_shared<Plan>(UnionNode{std::move(inputs)}, schema, "the union");
}

PlanPtr PlanJoin(const BySide<PlanPtr>& inputs, JoinSpec spec) {
  const SchemaPtr schema = spec.schema;
  return std::make_shared<Plan>(JoinNode{inputs, std::move(spec)}, schema, "the join");
}

}  // namespace riffle
