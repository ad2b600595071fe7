#include "plan/verb_plans.h"

#include <arrow/type.h>

#include "base/error.h"
#include "io/dataset.h"
#include "plan/builders.h"
#include "plan/hidden_columns.h"
#include "plan/text_plans.h"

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

/// For a node that has the columns of `input`, and perhaps hidden keys, which are left out.
template <class Node>
PlanPtr WithoutHiddenKeys(Node node, const Plan& input) {
  PlanPtr plan = PlanSameColumns(std::move(node));
  const int columns = input.schema->num_fields();
  return plan->schema->num_fields() == columns ? plan : PlanColumns(plan, FirstIndices(columns));
}

}  // namespace

PlanPtr PlanScan(std::shared_ptr<const Dataset> dataset) {
  const std::vector<std::string>& inputs = dataset->listing->inputs;
  const SchemaPtr schema = dataset->schema;
  const std::string others =
      inputs.size() > 1 ? fmt::format(" and {} more", inputs.size() - 1) : "";
  std::string name = inputs.at(0) + others;
  return std::make_shared<Plan>(ScanNode{std::move(dataset), FirstIndices(schema->num_fields())},
                                schema, std::move(name));
}

PlanPtr PlanGenerate(const GeneratedTable& table) {
  constexpr int64_t kMostRows = 1'000'000'000'000'000;
  if (table.rows < 0 || table.rows > kMostRows) {
    Fail<UsageError>("the number of rows must be from 0 to {}", kMostRows);
  }
  return std::make_shared<Plan>(GenerateNode{table}, GeneratedSchema(table.name), table.name);
}

PlanPtr PlanSort(const PlanPtr& input, const std::vector<SortOrder>& keys) {
  if (keys.empty()) Fail<UsageError>("a sort needs at least one key");
  SortNode node{input, {}};
  for (const SortOrder& key : keys) {
    node.input = PlanWithHiddenColumns(node.input, {key.column});
    node.keys.push_back({FindKeyColumn(*node.input, key.column), key.descending, key.nulls_first});
  }
  return WithoutHiddenKeys(std::move(node), *input);
}

PlanPtr PlanJoin(const PlanPtr& left, const PlanPtr& right, const JoinOptions& options) {
  BySide<PlanPtr> inputs = {left, right};
  for (const JoinKey& key : options.on) {
    inputs = {PlanWithHiddenColumns(inputs[kLeft], {key.left}),
              PlanWithHiddenColumns(inputs[kRight], {key.right})};
    const BySide<int> columns = {FindColumn(*inputs[kLeft]->schema, key.left, left->name),
                                 FindColumn(*inputs[kRight]->schema, key.right, right->name)};
    for (const Side side : kSides) {
      inputs[side] =
          PlanEmptyColumnAs(inputs[side], columns[side],
                            inputs[Other(side)]->schema->field(columns[Other(side)])->type());
    }
  }
  const JoinSpec spec = JoinSpec::Resolve({inputs[kLeft]->schema, inputs[kRight]->schema},
                                          {left->name, right->name}, options);
  return std::make_shared<Plan>(JoinNode{inputs, spec}, spec.schema, "the join");
}

PlanPtr PlanRepartition(const PlanPtr& input, int64_t parts,
                        const std::vector<std::string>& columns) {
  constexpr int64_t kMostParts = 1'000'000;
  if (parts < 1 || parts > kMostParts) {
    Fail<UsageError>("the number of parts must be from 1 to {}", kMostParts);
  }
  RepartitionNode node{PlanWithHiddenColumns(input, columns), static_cast<uint32_t>(parts)};
  for (const std::string& name : columns) node.columns.push_back(FindKeyColumn(*node.input, name));
  return WithoutHiddenKeys(std::move(node), *input);
}

const RepartitionNode* PartsOf(const Plan& plan) {
  return (PickedColumns(plan) ? *plan.As<ProjectNode>()->input : plan).As<RepartitionNode>();
}

std::vector<int> FindFolderColumns(const Plan& table, const std::vector<std::string>& names) {
  std::vector<int> columns;
  for (const std::string& name : names) {
    const int column = FindKeyColumn(table, name);
    const arrow::DataType& type = *table.schema->field(column)->type();
    if (TypeOf(type).kind == ColumnType::kNested) {
      Fail("column \"{}\" is {}, which cannot name a folder", name, SqlName(type));
    }
    if (name.empty()) Fail("a column without a name cannot name a folder");
    if (std::ranges::contains(columns, column)) {
      Fail<UsageError>("column \"{}\" is named twice", name);
    }
    columns.push_back(column);
  }
  if (columns.size() == table.schema->num_fields()) {
    Fail("all columns of {} would name folders, leaving none for the files", table.name);
  }
  return columns;
}

PlanPtr PlanFolders(const PlanPtr& input, const std::vector<int>& columns) {
  if (columns.empty()) return input;
  std::vector<SortKey> keys(columns.size());
  std::ranges::transform(columns, keys.begin(), [](int column) { return SortKey{column}; });
  auto plan = std::make_shared<Plan>(*input);
  if (const auto picked = PickedColumns(*input); picked && PartsOf(*input) != nullptr) {
    std::vector<int> below = columns;
    for (int& column : below) column = (*picked)[column];
    PlanPtr& parts = std::get<ProjectNode>(plan->node).input;
    parts = PlanFolders(parts, below);
  } else if (auto* sort = std::get_if<SortNode>(&plan->node)) {
    sort->keys.insert(sort->keys.begin(), keys.begin(), keys.end());
  } else if (auto* repartition = std::get_if<RepartitionNode>(&plan->node)) {
    repartition->order_within = keys;
  } else {
    plan->node = SortNode{input, keys};
  }
  return plan;
}

PlanPtr PlanLimit(const PlanPtr& input, int64_t rows, int64_t offset) {
  if (rows < 0 || offset < 0) Fail<UsageError>("the number of rows cannot be negative");
  return std::make_shared<Plan>(LimitNode{input, rows, offset}, input->schema, input->name);
}

}  // namespace riffle
