// input_file_name(), as a column that is carried up from the scan.

#include <arrow/type.h>

#include "plan/builders.h"
#include "sql/binder/queries.h"

namespace riffle::sql {
namespace {

PlanPtr WithConstant(const PlanPtr& plan, const ExprPtr& value) {
  Exprs columns = AllColumns(*plan);
  columns.push_back(value);
  return PlanProject(plan, std::move(columns));
}

/// The plan with the file's name as a last column; null if its rows have no one file.
PlanPtr WithFileName(const PlanPtr& plan) {
  if (const auto* scan = plan->As<ScanNode>()) {
    ScanNode node = *scan;
    node.columns.push_back(-1);
    arrow::FieldVector fields = plan->schema->fields();
    fields.push_back(arrow::field("input_file_name()", arrow::utf8()));
    return std::make_shared<Plan>(std::move(node), arrow::schema(fields), plan->name);
  }
  std::vector<PlanPtr> inputs = InputsOf(*plan);
  if (inputs.empty()) return WithConstant(plan, TextLiteral(""));
  if (plan->As<FilterNode>() == nullptr && plan->As<ProjectNode>() == nullptr &&
      plan->As<ExplodeNode>() == nullptr && plan->As<UnionNode>() == nullptr) {
    return nullptr;
  }
  for (PlanPtr& input : inputs) {
    input = WithFileName(input);
    if (!input) return nullptr;
  }
  const ExprPtr name = AllColumns(*inputs[0]).back();
  if (const auto* filter = plan->As<FilterNode>()) return PlanFilter(inputs[0], filter->condition);
  if (const auto* project = plan->As<ProjectNode>()) {
    Exprs columns = project->columns;
    columns.push_back(name);
    return PlanProject(inputs[0], std::move(columns));
  }
  if (const auto* explode = plan->As<ExplodeNode>()) {
    std::vector<int> order = FirstIndices(plan->schema->num_fields() + 1);
    std::ranges::rotate(order.begin() + name->index, order.begin() + name->index + 1, order.end());
    return PlanColumns(PlanExplode(inputs[0], explode->generator), order);
  }
  return PlanUnion(std::move(inputs));
}

}  // namespace

void AddFileName(Block& block) {
  if (const PlanPtr wider = WithFileName(block.table.plan)) {
    block.file_name = block.Extend(wider)[0];
  }
}

}  // namespace riffle::sql
