#include "sql/binder/scope.h"

#include <arrow/type.h>
#include <fmt/ranges.h>

namespace riffle::sql {
namespace {

template <class Matches>
const Visible* FindOnly(const Visibles& columns, const std::string& name, const Matches& matches) {
  std::vector<const Visible*> found;
  for (const Visible& column : columns) {
    if (SameName(column.name, name) && matches(column)) found.push_back(&column);
  }
  if (!std::ranges::all_of(found, &Visible::implicit)) {
    std::erase_if(found, [](const Visible* column) { return column->implicit; });
  }
  // One file may have both "t" and "T".
  const auto in_one_table = [&](const Visible* column) { return column->table == found[0]->table; };
  const auto differs = [&](const Visible* column) { return column->name != name; };
  if (std::ranges::all_of(found, in_one_table) && !std::ranges::all_of(found, differs)) {
    std::erase_if(found, differs);
  }
  for (const Visible* other : found) {
    if (Same(*other->value, *found[0]->value)) continue;
    if (other->table == found[0]->table || other->table.empty() || found[0]->table.empty()) {
      Fail("\"{}\" is ambiguous: several columns have that name", name);
    }
    Fail("\"{0}\" is ambiguous: write {1}.{0} or {2}.{0}", name, found[0]->table, other->table);
  }
  return found.empty() ? nullptr : found[0];
}

}  // namespace

Table Table::Of(const PlanPtr& plan, const std::string& name) {
  Table table{plan};
  for (const auto& field : plan->schema->fields()) {
    table.columns.push_back({name, field->name(), ColumnRef(table.columns.size(), field->type())});
  }
  return table;
}

Found Find(const Visibles& columns, const ast::Names& name) {
  const size_t table = name.size() > 2 && SameName(name[0], "global_temp") ? 1 : 0;
  if (name.size() > 1) {
    const auto in_table = [&](const Visible& column) {
      return SameName(column.table, name[table]);
    };
    if (const Visible* column = FindOnly(columns, name[table + 1], in_table)) {
      return {column, table + 2};
    }
  }
  return {FindOnly(columns, name[0], [](const Visible& column) { return !column.hidden; }), 1};
}

Visibles ColumnsOfTable(const Visibles& columns, const ast::Names& table) {
  if (table.size() > 1 && !(table.size() == 2 && SameName(table[0], "global_temp"))) return {};
  Visibles chosen;
  std::ranges::copy_if(columns, std::back_inserter(chosen), [&](const Visible& column) {
    return !column.implicit &&
           (table.empty() ? !column.hidden : SameName(column.table, table.back()));
  });
  return chosen;
}

void RefuseLambdaParameters(const ExprPtr& value) {
  Visit(value, [](const ExprPtr& part) {
    if (part->kind == Expr::kParameter) Fail("a subquery cannot use the parameter of a lambda");
  });
}

ExprPtr SeenFromInside(const ExprPtr& value, int levels) {
  RefuseLambdaParameters(value);
  return Rewrite(value, [&](const ExprPtr& part) -> ExprPtr {
    if (part->kind != Expr::kColumn && part->kind != Expr::kOuterColumn) return nullptr;
    return OuterColumnRef(part->depth + levels, part->index, part->type);
  });
}

ExprPtr Shifted(const ExprPtr& value, int count) {
  return Rewrite(value, [&](const ExprPtr& part) {
    return part->kind == Expr::kColumn ? ColumnRef(part->index + count, part->type) : nullptr;
  });
}

int FindOrAdd(Exprs& values, const ExprPtr& value) {
  const auto same =
      std::ranges::find_if(values, [&](const ExprPtr& other) { return Same(*other, *value); });
  const auto place = static_cast<int>(same - values.begin());
  if (same == values.end()) values.push_back(value);
  return place;
}

std::string Dotted(const ast::Names& name) { return fmt::to_string(fmt::join(name, ".")); }

}  // namespace riffle::sql
