#include "sql/warehouse/table_descriptions.h"

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "expr/call.h"
#include "plan/builders.h"
#include "sql/binder/binder.h"
#include "sql/binder/saved_tables.h"
#include "sql/descriptions.h"
#include "sql/parser/grammar.h"
#include "sql/warehouse/warehouse.h"

namespace riffle::sql {
namespace {

using TextRows = std::vector<std::vector<std::string>>;
using Pairs = std::map<std::string, std::string>;

template <class Range, class Spell>
std::string Listed(const Range& parts, const Spell& spell, std::string_view separator = ", ") {
  std::vector<std::string> texts(parts.size());
  std::ranges::transform(parts, texts.begin(), spell);
  return fmt::to_string(fmt::join(texts, separator));
}

std::string Quoted(std::string_view text, char quote, char escape) {
  std::string quoted(1, quote);
  for (const char letter : text) {
    if (letter == quote || letter == escape) quoted += escape;
    quoted += letter;
  }
  return quoted + quote;
}

std::string InBackticks(const std::string& name) { return Quoted(name, '`', '`'); }
std::string InQuotes(const std::string& text) { return Quoted(text, '\'', '\\'); }

void AddDetails(const Warehouse& warehouse, const std::string& name, const SavedTable& table,
                TextRows& rows) {
  constexpr std::array kKinds = {"MANAGED", "EXTERNAL", "VIEW"};
  rows.insert(rows.end(), {{"", "", ""}, {"# Detailed Table Information", "", ""}});
  const auto add = [&](const char* what, const std::string& value) {
    if (!value.empty() && value != "[]") rows.push_back({what, value, ""});
  };
  const auto pairs = [](const Pairs& all) {
    return fmt::format("[{}]", Listed(all, [](const auto& p) { return p.first + '=' + p.second; }));
  };
  add("Catalog", "spark_catalog");
  add("Database", "default");
  add("Table", name);
  add("Type", kKinds[table.kind]);
  add("Provider", table.format);
  if (table.buckets.count > 0) add("Num Buckets", std::to_string(table.buckets.count));
  add("Bucket Columns", fmt::format("[{}]", Listed(table.buckets.columns, InBackticks)));
  add("Sort Columns", fmt::format("[{}]", Listed(table.buckets.sorted_by, InBackticks)));
  add("Comment", table.comment);
  add("View Text", table.query);
  add("Table Properties", pairs(table.properties));
  if (table.kind != SavedTable::kView) add("Location", warehouse.LocationOf(name, table));
  add("Storage Properties", pairs(table.options));
}

PlanPtr Describe(const Warehouse& warehouse, const std::string& name, const SavedTable& table,
                 bool has_details) {
  const std::string no_comment(1, '\0');
  TextRows rows;
  const auto add_columns = [&](size_t first) {
    for (const SavedTable::Column& column : std::span(table.columns).subspan(first)) {
      rows.push_back({column.name, LowerCaseName(*column.type),
                      column.comment.empty() ? no_comment : column.comment});
    }
  };
  add_columns(0);
  if (!table.partitioned_by.empty()) {
    rows.insert(rows.end(),
                {{"# Partition Information", "", ""}, {"# col_name", "data_type", "comment"}});
    add_columns(table.first_partition_column());
  }
  if (has_details) AddDetails(warehouse, name, table, rows);
  const PlanPtr text = TextTable({"col_name", "data_type", "comment"}, rows);
  Exprs columns = AllColumns(*text);
  columns.back() = Call("nullif", {columns.back(), TextLiteral(no_comment)});
  return PlanProject(text, columns, text->schema->field_names());
}

std::string CreateStatement(const Warehouse& warehouse, const std::string& name,
                            const SavedTable& table) {
  const bool is_view = table.kind == SavedTable::kView;
  const auto column = [&](const SavedTable::Column& one) {
    return fmt::format("\n  {}{}{}{}", InBackticks(one.name),
                       is_view ? "" : ' ' + SqlName(*one.type),
                       one.fallback.empty() ? "" : " DEFAULT " + one.fallback,
                       one.comment.empty() ? "" : " COMMENT " + InQuotes(one.comment));
  };
  std::string text = fmt::format("CREATE {} default.{} ({})\n", is_view ? "VIEW" : "TABLE", name,
                                 Listed(table.columns, column, ","));
  const auto add = [&](const char* clause, const std::string& list) {
    if (!list.empty()) text += fmt::format("{} ({})\n", clause, list);
  };
  const auto pair = [](const auto& p) { return InQuotes(p.first) + " = " + InQuotes(p.second); };
  if (!is_view) text += fmt::format("USING {}\n", table.format);
  add("OPTIONS", Listed(table.options, pair));
  add("PARTITIONED BY", Listed(table.partitioned_by, InBackticks));
  add("CLUSTERED BY", Listed(table.buckets.columns, InBackticks));
  add("SORTED BY", Listed(table.buckets.sorted_by, InBackticks));
  if (table.buckets.count > 0) text += fmt::format("INTO {} BUCKETS\n", table.buckets.count);
  if (!table.comment.empty()) text += fmt::format("COMMENT {}\n", InQuotes(table.comment));
  if (table.kind == SavedTable::kExternal) {
    text += fmt::format("LOCATION {}\n", InQuotes(warehouse.LocationOf(name, table)));
  }
  add("TBLPROPERTIES", Listed(table.properties, pair));
  return is_view ? fmt::format("{}AS {}\n", text, table.query) : text;
}

PlanPtr ShowPartitions(Catalog& catalog, const std::string& name, const SavedTable& table,
                       const ast::Partition& partition) {
  if (table.partitioned_by.empty()) Fail("{} is not partitioned", name);
  const PartitionValues wanted = BindPartition(catalog, name, table, partition);
  const Warehouse& warehouse = *catalog.warehouse;
  TextRows rows;
  for (const std::string& folder : warehouse.FoldersWithFiles(warehouse.LocationOf(name, table))) {
    if (!folder.empty() &&
        (wanted.empty() || std::ranges::includes(ValuesOfFolder(table, folder), wanted))) {
      rows.push_back({folder});
    }
  }
  return TextTable({"partition"}, rows);
}

}  // namespace

PlanPtr Inspect(Catalog& catalog, const ast::RelationPtr& table, const ast::Inspect& inspect) {
  using enum ast::Inspect::What;
  const bool describes = inspect.what == kColumns || inspect.what == kDetails;
  if (describes && (!std::holds_alternative<ast::NamedTable>(table->form) ||
                    !catalog.IsSaved(BindTableName(catalog, *table)))) {
    return DescribeColumns(*Bind(catalog, *SelectAllOf(table)));
  }
  const std::string name = SavedName(BindTableName(catalog, *table));
  return At(table->place, [&] {
    Warehouse& warehouse = WarehouseOf(catalog, "this");
    const SavedTable& saved = TableNamed(warehouse.tables(), name);
    if (describes) return Describe(warehouse, name, saved, inspect.what == kDetails);
    if (inspect.what == kPartitions) return ShowPartitions(catalog, name, saved, inspect.partition);
    if (inspect.what == kCreateStatement) {
      return TextTable({"createtab_stmt"}, {{CreateStatement(warehouse, name, saved)}});
    }
    TextRows rows;
    for (const auto& [key, value] : saved.properties) rows.push_back({key, value});
    return TextTable({"key", "value"}, rows);
  });
}

}  // namespace riffle::sql
