// _row_index, _metadata and input_file_name(), as columns that are carried up from the scan.

#include <arrow/type.h>

#include "expr/call.h"
#include "plan/builders.h"
#include "sql/binder/queries.h"

namespace riffle::sql {
namespace {

constexpr const char* kInputFileName = "input_file_name()";

void RequireHiddenColumns(const Binding& binding) {
  if (!binding.has_hidden_columns) throw WantsHiddenColumns();
}

}  // namespace

void NoteName(const Binding& binding, const ast::Names& name) {
  for (const std::string& part : name) {
    if (SameName(part, kMetadata) || HiddenColumnNamed(part) == kRowIndex) {
      RequireHiddenColumns(binding);
    }
  }
}

Table WithHiddenColumns(Binding& binding, Table table, const std::string& name) {
  if (!binding.has_hidden_columns || !ReadsFiles(*table.plan)) return table;
  const PlanPtr wider = binding.carrier.Widen(table.plan);
  if (!wider) return table;
  table.plan = wider;
  const Exprs all = AllColumns(*wider);
  const auto values = std::span(all).last(kHiddenColumns);
  Exprs members;
  for (int column = 0; column < kRowIndex; ++column) {
    members.push_back(TextLiteral(HiddenFields()[column]->name().substr(kMetadata.size() + 1)));
    members.push_back(values[column]);
  }
  const auto add = [&](std::string_view column, const ExprPtr& value) {
    table.columns.push_back({name, std::string(column), value, false, /*implicit=*/true});
  };
  add(kMetadata, Call("named_struct", std::move(members)));
  add(HiddenFields()[kRowIndex]->name(), values[kRowIndex]);
  add(kInputFileName, values[kFilePath]);
  return table;
}

ExprPtr InputFileName(const Binding& binding, const Table& table) {
  RequireHiddenColumns(binding);
  Exprs names;
  for (const Visible& column : table.columns) {
    if (column.implicit && column.name == kInputFileName) names.push_back(column.value);
  }
  if (names.size() == 1) return names[0];
  if (ReadsFiles(*table.plan)) {
    Fail("input_file_name() needs rows straight from one table's files");
  }
  return TextLiteral("");
}

}  // namespace riffle::sql
