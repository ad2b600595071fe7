// Saved tables and views, as queries read them.

#include "sql/binder/saved_tables.h"

#include <arrow/type.h>

#include "plan/builders.h"
#include "sql/binder/queries.h"
#include "sql/binder/statement.h"
#include "sql/parser/parser.h"
#include "sql/warehouse/warehouse.h"

namespace riffle::sql {
namespace {

/// A `*` in the view's query stands for the columns that it did when the view was made.
PlanPtr WithColumnsOf(const SavedTable& view, const std::string& name, const PlanPtr& plan) {
  const bool is_as_before = std::ranges::equal(view.columns, plan->schema->field_names(), {},
                                               &SavedTable::Column::source);
  std::vector<int> places = FirstIndices(view.columns.size());
  for (size_t i = 0; i < places.size() && !is_as_before; ++i) {
    places[i] = FindColumn(*plan->schema, view.columns[i].source, "the query of the view " + name);
  }
  const PlanPtr chosen = PlanColumns(plan, places);
  return PlanProject(chosen, AllColumns(*chosen), view.schema()->field_names());
}

}  // namespace

PlanPtr BindSaved(Binding& binding, const std::string& name) {
  Warehouse& warehouse = *binding.catalog.warehouse;
  const SavedTable& table = TableNamed(warehouse.tables(), name);
  if (table.kind != SavedTable::kView) return warehouse.Read(binding.catalog, name);
  const ast::QueryPtr query = ParseOneQuery({"view " + name, table.query});
  std::string outer = std::exchange(binding.view_folder, warehouse.LocationOf(name, table));
  const PlanPtr plan = WithColumnsOf(table, name, BindQuery({binding}, *query));
  binding.view_folder = std::move(outer);
  return std::make_shared<Plan>(plan->node, plan->schema, name);
}

std::string BindTableName(Catalog& catalog, const ast::Relation& table) {
  const auto* named = std::get_if<ast::NamedTable>(&table.form);
  if (named == nullptr) FailAt(table.place, "this must be a table's name, not a path");
  Binding binding{catalog};
  return At(table.place, [&] { return Dotted(NameOf({binding}, *named)); });
}

PlanPtr BindSavedView(Catalog& catalog, const SavedTable& view, const ast::Query& query) {
  const auto bind = [&](Binding& binding) {
    binding.view_folder = catalog.warehouse->LocationOf("", view);
    return BindQuery({binding}, query);
  };
  return BindStatement(catalog, bind, /*only_checks=*/true);
}

void RefuseInSavedView(const Binding& binding, std::string_view what, std::string_view name) {
  if (binding.view_folder.empty()) return;
  Fail("what is saved in the warehouse outlives the job, and so cannot use the {} \"{}\"", what,
       name);
}

}  // namespace riffle::sql
