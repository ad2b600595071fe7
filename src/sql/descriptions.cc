#include "sql/descriptions.h"

#include <set>

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/string.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include "base/bytes.h"
#include "expr/call.h"
#include "plan/builders.h"
#include "sql/binder/binder.h"
#include "sql/warehouse/warehouse.h"

namespace riffle::sql {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

PlanPtr WithColumn(const PlanPtr& table, const std::string& name, const ExprPtr& value) {
  Exprs columns = AllColumns(*table);
  std::vector<std::string> names = table->schema->field_names();
  columns.push_back(value);
  names.push_back(name);
  return PlanProject(table, std::move(columns), std::move(names));
}

/// In SHOW's patterns * is any text, and | separates choices.
bool Matches(const std::string& pattern, const std::string& name) {
  return std::ranges::any_of(
      arrow::internal::SplitString(pattern, '|'), [&](std::string_view choice) {
        return fnmatch(arrow::internal::TrimString(std::string(choice)).c_str(), name.c_str(),
                       FNM_CASEFOLD) == 0;
      });
}

TextRows FunctionRows(const Catalog& catalog, ast::Show::What what) {
  constexpr std::array kKinds = {"scalar", "aggregate", "window", "generator"};
  TextRows rows;
  for (const auto& [name, kind, family, usage, meaning] : AllFunctions()) {
    if (what != ast::Show::kUserFunctions) {
      rows.push_back({name, kKinds[kind], family, usage, meaning});
    }
  }
  for (const auto& [key, function] : catalog.user_functions) {
    if (what == ast::Show::kSystemFunctions) break;
    const auto& [name, kind, family, usage, meaning] = function.summary;
    rows.push_back({name, kKinds[kind], family, usage, meaning});
  }
  for (const auto& [name, function] : catalog.functions) {
    if (what == ast::Show::kSystemFunctions) break;
    std::vector<std::string> parameters;
    parameters.reserve(function.parameters.size());
    for (const auto& parameter : function.parameters) {
      parameters.push_back(parameter.name + ' ' + SqlName(*parameter.type));
    }
    rows.push_back(
        {name, function.table ? "table" : "scalar", "defined in SQL",
         fmt::format("{}({})", name, fmt::join(parameters, ", ")),
         std::string((function.table ? function.table->place : function.value->place).text())});
  }
  std::ranges::sort(rows);
  return rows;
}

PlanPtr ShowTables(Catalog& catalog, const ast::Show& show) {
  const bool only_views = show.what == ast::Show::kViews;
  TextRows rows;
  if (catalog.warehouse) {
    for (const auto& [name, table] : catalog.warehouse->tables()) {
      if (!only_views || table.kind == SavedTable::kView) rows.push_back({"default", name});
    }
  }
  constexpr std::string_view kGlobal = "global_temp.";
  for (const auto& [key, view] : catalog.views) {
    if (std::holds_alternative<Saved>(view.definition)) continue;
    const bool is_global = key.starts_with(kGlobal);
    rows.push_back({is_global ? "global_temp" : "", key.substr(is_global ? kGlobal.size() : 0)});
  }
  std::erase_if(rows, [&](const auto& row) { return !Matches(show.pattern, row[1]); });
  const PlanPtr table = TextTable({"namespace", only_views ? "viewName" : "tableName"}, rows);
  const ExprPtr is_saved = Call("=", {AllColumns(*table)[0], TextLiteral("default")});
  return WithColumn(table, "isTemporary", Call("not", {is_saved}));
}

void AddLines(const Plan& plan, size_t depth, std::set<const Plan*>& shown, std::string& text) {
  const std::vector<PlanPtr> inputs = InputsOf(plan);
  const bool is_repeated = !inputs.empty() && !shown.insert(&plan).second;
  text += fmt::format("{:{}}{}{}\n", "", 2 * depth, Printable(DescribeNode(plan)),
                      is_repeated ? " (as above)" : "");
  if (is_repeated) return;
  for (const PlanPtr& input : inputs) AddLines(*input, depth + 1, shown, text);
}

}  // namespace

PlanPtr TextTable(const std::vector<std::string>& columns, const TextRows& rows) {
  Batch batch{std::ssize(rows)};
  arrow::FieldVector fields;
  for (const std::string& name : columns) {
    ByteWriter bytes;
    std::vector<size_t> ends;
    for (const std::vector<std::string>& row : rows) {
      bytes.Append(row[fields.size()]);
      ends.push_back(bytes.size());
    }
    batch.columns.push_back(Column::TextFromEnds(Buffer::CopyOf(bytes.view()), ends));
    fields.push_back(arrow::field(name, arrow::utf8()));
  }
  return PlanValues(std::move(batch), arrow::schema(fields));
}

std::string LowerCaseName(const arrow::DataType& type) {
  if (!arrow::is_nested(type.id())) return Lower(SqlName(type));
  const bool is_map = type.id() == arrow::Type::MAP;
  const bool is_struct = type.id() == arrow::Type::STRUCT;
  std::vector<std::string> parts;
  for (const auto& field : (is_map ? *type.field(0)->type() : type).fields()) {
    parts.push_back((is_struct ? field->name() + ':' : "") + LowerCaseName(*field->type()));
  }
  return fmt::format("{}<{}>",
                     is_map      ? "map"
                     : is_struct ? "struct"
                                 : "array",
                     fmt::join(parts, ","));
}

PlanPtr DescribeColumns(const Plan& table) {
  TextRows rows;
  for (const auto& field : table.schema->fields()) {
    rows.push_back({field->name(), LowerCaseName(*field->type())});
  }
  return WithColumn(TextTable({"col_name", "data_type"}, rows), "comment",
                    NullLiteral(arrow::utf8()));
}

PlanPtr DescribeFunction(const Catalog& catalog, const std::string& name) {
  std::vector<std::string> names;
  for (const std::vector<std::string>& row : FunctionRows(catalog, ast::Show::kFunctions)) {
    if (row[0] == name) {
      return TextTable({"function_desc"},
                       {{"Function: " + name}, {fmt::format("Usage: {} - {}", row[3], row[4])}});
    }
    names.push_back(row[0]);
  }
  Fail("there is no function \"{}\"{}", name, Suggest(name, names));
}

PlanPtr Show(Catalog& catalog, const ast::Show& show) {
  TextRows rows;
  if (show.what == ast::Show::kColumns) {
    for (const std::string& name : Bind(catalog, *show.table)->schema->field_names()) {
      rows.push_back({name});
    }
    return TextTable({"col_name"}, rows);
  }
  if (show.what == ast::Show::kDatabases) return TextTable({"namespace"}, {{"default"}});
  if (show.what == ast::Show::kTables || show.what == ast::Show::kViews) {
    return ShowTables(catalog, show);
  }
  rows = FunctionRows(catalog, show.what);
  std::erase_if(rows, [&](const auto& row) { return !Matches(show.pattern, row[0]); });
  return TextTable({"name", "kind", "family", "usage", "meaning"}, rows);
}

PlanPtr ShowSettings(const Catalog& catalog, const std::string& key) {
  TextRows rows;
  for (const auto& [name, value] : catalog.settings) {
    if (key.empty() || key == name) rows.push_back({name, value});
  }
  if (rows.empty() && !key.empty()) rows.push_back({key, "<undefined>"});
  return TextTable({"key", "value"}, rows);
}

std::string DescribeTree(const Plan& plan) {
  std::set<const Plan*> shown;
  std::string text;
  AddLines(plan, 0, shown, text);
  return text;
}

}  // namespace riffle::sql
