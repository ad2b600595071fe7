#include "plan/plan.h"

#include <arrow/type.h>

#include "base/error.h"

namespace riffle {
namespace {

int FindKeyColumn(const Plan& table, const std::string& name) {
  const int column = FindColumn(*table.schema, name, table.name);
  const arrow::DataType& type = *table.schema->field(column)->type();
  if (!IsOrderable(type)) {
    Fail("column \"{}\" of {} cannot be a key: values of type {} do not compare", name, table.name,
         SqlName(type));
  }
  return column;
}

}  // namespace

PlanPtr PlanScan(std::shared_ptr<const Dataset> dataset, const std::vector<std::string>& inputs) {
  const SchemaPtr schema = dataset->schema;
  const std::string others =
      inputs.size() > 1 ? fmt::format(" and {} more", inputs.size() - 1) : "";
  return std::make_shared<Plan>(ScanNode{std::move(dataset)}, schema, inputs.at(0) + others);
}

PlanPtr PlanGenerate(const GeneratedTable& table) {
  constexpr int64_t kMostRows = 1'000'000'000'000'000;
  if (table.rows < 0 || table.rows > kMostRows)
    Fail<UsageError>("the number of rows must be from 0 to {}", kMostRows);
  return std::make_shared<Plan>(GenerateNode{table}, GeneratedSchema(table.name), table.name);
}

PlanPtr PlanSort(const PlanPtr& input, const std::vector<SortOrder>& keys) {
  if (keys.empty()) Fail<UsageError>("a sort needs at least one key");
  SortNode node{input, {}};
  for (const SortOrder& key : keys) {
    node.keys.push_back({FindKeyColumn(*input, key.column), key.descending, key.nulls_first});
  }
  return std::make_shared<Plan>(node, input->schema, input->name);
}

PlanPtr PlanLimit(const PlanPtr& input, int64_t rows) {
  if (rows < 0) Fail<UsageError>("the number of rows cannot be negative");
  return std::make_shared<Plan>(LimitNode{input, rows}, input->schema, input->name);
}

}  // namespace riffle
