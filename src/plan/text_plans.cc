#include "plan/text_plans.h"

#include <set>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "base/error.h"
#include "io/dataset.h"
#include "io/text/text_table.h"
#include "plan/builders.h"

namespace riffle {
namespace {

/// A plan whose columns stand where the original's do. Those that must stay typed may have a twin
/// after them all; the others are strings in place, if they have a spelling.
struct Respelt {
  PlanPtr plan;
  std::vector<int> spellings;  // For each original column: itself or its twin.
};

using Typed = std::set<int>;
std::optional<Respelt> Respell(const Plan& plan, Typed typed);

PlanPtr Like(const Plan& original, decltype(Plan::node) node, const arrow::FieldVector& fields) {
  return std::make_shared<Plan>(std::move(node), arrow::schema(fields), original.name);
}

/// Gives a scan its own copy of its dataset and text table, to be changed.
std::pair<Dataset*, TextTable*> Unshare(ScanNode& scan) {
  const auto dataset = std::make_shared<Dataset>(*scan.dataset);
  const auto text = std::make_shared<TextTable>(*dataset->text);
  dataset->text = text;
  dataset->cache = nullptr;
  scan.dataset = dataset;
  return {dataset.get(), text.get()};
}

bool HasOwnSpelling(const TextColumn& column, const ValueOptions& options) {
  if (column.shape == nullptr || column.shape->reading() == kText) return false;
  // A pattern is given in order to have the dates converted.
  return !(column.shape->reading() == kDate && options.date_format) &&
         !(column.shape->reading() == kTimestamp && options.timestamp_format);
}

bool IsAllDelimited(const Dataset& dataset) {
  return dataset.text && !dataset.listing->declared &&
         dataset.text->files.size() == dataset.paths.size() &&
         std::ranges::all_of(dataset.text->files, [](const auto& file) {
           return file.second.layout->kind == TextLayout::kDelimited;
         });
}

std::optional<Respelt> Respell(ScanNode node, const Plan& plan, const Typed& typed) {
  if (node.filter) return std::nullopt;
  Respelt result{nullptr, FirstIndices(plan.schema->num_fields())};
  arrow::FieldVector fields = plan.schema->fields();
  if (IsAllDelimited(*node.dataset)) {
    const auto [dataset, text] = Unshare(node);
    arrow::FieldVector stored = dataset->schema->fields();
    for (int i = 0; i < plan.schema->num_fields(); ++i) {
      const int column = node.columns[i];
      if (dataset->HiddenAt(column) || dataset->folder_values.contains(column) ||
          !HasOwnSpelling(text->columns[column], text->options.values)) {
        continue;
      }
      const TextColumn twin{text->columns[column].name, arrow::utf8(), text->columns[column].shape,
                            true};
      text->columns.push_back(twin);
      const int place = result.spellings[i] =
          typed.contains(i) ? static_cast<int>(fields.size()) : i;
      fields.resize(std::max<size_t>(fields.size(), place + 1));
      node.columns.resize(fields.size());
      fields[place] = fields[i]->WithType(twin.type);
      node.columns[place] = static_cast<int>(stored.size());
      stored.push_back(arrow::field(AsWrittenName(twin.name), twin.type));
    }
    for (int i = 0; i < plan.schema->num_fields(); ++i) {
      const int column = plan.As<ScanNode>()->columns[i];
      if (dataset->HiddenAt(column)) {
        node.columns[i] += stored.size() - dataset->schema->num_fields();
      }
    }
    dataset->schema = arrow::schema(stored);
  }
  result.plan = Like(plan, std::move(node), fields);
  return result;
}

std::optional<Respelt> Respell(JoinNode node, const Plan& plan, const Typed& typed) {
  JoinSpec& spec = node.spec;
  if (spec.condition || spec.marks) return std::nullopt;
  BySide<std::vector<int>> spellings;
  for (const Side side : kSides) {
    const std::vector<int> keys = spec.KeyColumns(side);
    Typed below(keys.begin(), keys.end());
    for (const int column : typed) below.insert(spec.outputs[column][side]);
    const std::optional<Respelt> input = Respell(*node.inputs[side], below);
    if (!input) return std::nullopt;
    node.inputs[side] = input->plan;
    spec.inputs[side] = input->plan->schema;
    spellings[side] = input->spellings;
  }
  Respelt result{nullptr, FirstIndices(plan.schema->num_fields())};
  arrow::FieldVector fields = plan.schema->fields();
  for (int i = 0; i < plan.schema->num_fields(); ++i) {
    JoinSpec::Output spelt = spec.outputs[i];
    bool is_text = true;
    for (const Side side : kSides) {
      if (spelt[side] < 0) continue;
      spelt[side] = spellings[side][spelt[side]];
      is_text &= spec.inputs[side]->field(spelt[side])->type()->id() == arrow::Type::STRING;
    }
    if (!is_text || fields[i]->type()->id() == arrow::Type::STRING) continue;
    const int place = result.spellings[i] = typed.contains(i) ? static_cast<int>(fields.size()) : i;
    fields.resize(std::max<size_t>(fields.size(), place + 1));
    spec.outputs.resize(fields.size());
    fields[place] = fields[i]->WithType(arrow::utf8());
    spec.outputs[place] = spelt;
  }
  spec.schema = arrow::schema(fields);
  result.plan = Like(plan, std::move(node), fields);
  return result;
}

/// For a projection that gives `columns` of its input.
std::optional<Respelt> RespellPicked(std::vector<int> columns, const Plan& plan,
                                     const Typed& typed) {
  Typed below;
  for (const int column : typed) below.insert(columns[column]);
  const std::optional<Respelt> input = Respell(*InputsOf(plan)[0], below);
  if (!input) return std::nullopt;
  Respelt result{nullptr, FirstIndices(columns.size())};
  std::vector<std::string> names = plan.schema->field_names();
  for (int i = 0; i < plan.schema->num_fields(); ++i) {
    const int spelling = input->spellings[columns[i]];
    if (spelling == columns[i]) continue;
    const int place = result.spellings[i] = typed.contains(i) ? std::ssize(columns) : i;
    columns.resize(std::max<size_t>(columns.size(), place + 1));
    names.resize(columns.size(), names[i]);
    columns[place] = spelling;
  }
  const PlanPtr picked = PlanColumns(input->plan, columns);
  result.plan = Like(plan, picked->node, Check(picked->schema->WithNames(names))->fields());
  return result;
}

/// For a node that has the columns of its input.
template <class Node>
std::optional<Respelt> RespellInput(Node node, const Plan& plan, const Typed& typed) {
  std::optional<Respelt> result = Respell(*node.input, typed);
  if (!result) return std::nullopt;
  node.input = result->plan;
  result->plan = Like(plan, std::move(node), result->plan->schema->fields());
  return result;
}

std::optional<Respelt> Respell(const Plan& plan, Typed typed) {
  const auto add_keys = [&](const std::vector<SortKey>& keys) {
    for (const SortKey& key : keys) typed.insert(key.column);
  };
  if (const auto* scan = plan.As<ScanNode>()) return Respell(*scan, plan, typed);
  if (const auto* join = plan.As<JoinNode>()) return Respell(*join, plan, typed);
  if (const auto picked = PickedColumns(plan)) return RespellPicked(*picked, plan, typed);
  if (const auto* limit = plan.As<LimitNode>()) return RespellInput(*limit, plan, typed);
  if (const auto* sort = plan.As<SortNode>()) {
    add_keys(sort->keys);
    return RespellInput(*sort, plan, typed);
  }
  const auto* parts = plan.As<RepartitionNode>();
  if (parts == nullptr) return std::nullopt;
  add_keys(parts->order_within);
  typed.insert(parts->columns.begin(), parts->columns.end());
  return RespellInput(*parts, plan, typed);
}

PlanPtr WithEarlyStop(const PlanPtr& plan, bool is_limited) {
  constexpr int64_t kFewRows = 1'000'000;
  auto copy = std::make_shared<Plan>(*plan);
  if (auto* scan = std::get_if<ScanNode>(&copy->node)) {
    if (!is_limited || scan->filter || !scan->dataset->text) return plan;
    Unshare(*scan).second->may_stop_early = true;
    return copy;
  }
  auto* project = std::get_if<ProjectNode>(&copy->node);
  auto* limit = std::get_if<LimitNode>(&copy->node);
  if (project == nullptr && limit == nullptr) return plan;
  PlanPtr& input = project != nullptr ? project->input : limit->input;
  is_limited |= limit != nullptr && limit->rows <= kFewRows && limit->offset <= kFewRows;
  const PlanPtr before = std::exchange(input, WithEarlyStop(input, is_limited));
  return input == before ? plan : copy;
}

}  // namespace

PlanPtr PlanAsWritten(const PlanPtr& plan, const std::vector<int>& typed) {
  std::optional<Respelt> result = Respell(*plan, Typed(typed.begin(), typed.end()));
  if (!result || result->plan->schema->Equals(*plan->schema)) return plan;
  for (const int column : typed) result->spellings[column] = column;
  if (result->plan->schema->num_fields() == plan->schema->num_fields()) return result->plan;
  return PlanColumns(result->plan, result->spellings);
}

PlanPtr PlanEmptyColumnAs(const PlanPtr& plan, int column, const TypePtr& type) {
  const auto* scan = plan->As<ScanNode>();
  if (scan == nullptr || scan->filter || !IsAllDelimited(*scan->dataset)) return plan;
  const TextTable& table = *scan->dataset->text;
  const int place = scan->columns[column];
  if (scan->dataset->HiddenAt(place) || scan->dataset->folder_values.contains(place)) return plan;
  const Shape* shape = table.columns[place].shape;
  const bool is_sure =
      table.options.reads_all || std::ranges::all_of(table.files, [](const auto& file) {
        return file.second.facts.is_all_sampled;
      });
  const arrow::Type::type id = type->id();
  const bool has_parser = arrow::is_signed_integer(id) || id == arrow::Type::DOUBLE ||
                          id == arrow::Type::DATE32 || id == arrow::Type::TIMESTAMP ||
                          id == arrow::Type::BOOL;
  if (shape == nullptr || shape->is_seen || !is_sure || !has_parser) return plan;
  ScanNode node = *scan;
  const auto [dataset, text] = Unshare(node);
  text->columns[place] = {table.columns[place].name, type};
  arrow::FieldVector fields = dataset->schema->fields();
  fields[place] = fields[place]->WithType(type);
  dataset->schema = arrow::schema(fields);
  fields = plan->schema->fields();
  fields[column] = fields[column]->WithType(type);
  return Like(*plan, std::move(node), fields);
}

PlanPtr PlanEarlyStop(const PlanPtr& plan) { return WithEarlyStop(plan, false); }

}  // namespace riffle
