#include "sql/binder/queries.h"

#include <deque>

#include <arrow/type.h>

#include "expr/call.h"
#include "plan/builders.h"
#include "sql/binder/binder.h"
#include "sql/binder/statement.h"

namespace riffle::sql {
namespace {

/// Refuses a plan before it is too tall to walk, which this does too.
int CheckHeight(Binding& binding, const PlanPtr& plan, int above) {
  auto known = binding.heights.find(plan);
  if (known == binding.heights.end() && above < kTallestPlan) {
    int height = 0;
    for (const PlanPtr& input : InputsOf(*plan)) {
      height = std::max(height, CheckHeight(binding, input, above + 1));
    }
    known = binding.heights.emplace(plan, height + 1).first;
  }
  if (known == binding.heights.end() || above + known->second > kTallestPlan) {
    Fail("the query has more than {} steps that each read the one before", kTallestPlan);
  }
  return known->second;
}

PlanPtr Named(const PlanPtr& plan, const std::string& name) {
  return std::make_shared<Plan>(plan->node, plan->schema, name);
}

}  // namespace

PlanPtr BindQuery(const Context& context, const ast::Query& query) {
  Binding& binding = context.binding;
  const Nesting nesting(binding.query_depth, query.place);
  if (++binding.queries > kMostSubqueries) {
    FailAt(query.place, "the statement has more than {} subqueries", kMostSubqueries);
  }
  NoteConditions(binding, query);
  std::deque<CommonTable> tables;
  std::deque<Scope> scopes;
  std::set<std::string> names;
  const Scope* scope = context.scope;
  for (const ast::NamedQuery& entry : query.with) {
    if (!names.insert(Lower(entry.name)).second) {
      FailAt(entry.query->place, "WITH defines \"{}\" twice", entry.name);
    }
    const int64_t references_before = binding.outer_references;
    PlanPtr plan = BindNamedQuery(context.Within(scope), entry);
    CommonTable& table = tables.emplace_back(&entry);
    const bool may_be_correlated =
        context.level > 0 && binding.outer_references > references_before;
    (may_be_correlated ? table.correlated_plans[context.level] : table.plan) = std::move(plan);
    scope = &scopes.emplace_back(Scope{.parent = scope, .common_table = &table});
  }
  return At(query.place, [&] {
    const auto* select = std::get_if<ast::Select>(&query.body);
    PlanPtr plan = select != nullptr ? BindSelect(context.Within(scope), *select, query.place)
                                     : BindSetOperation(context.Within(scope),
                                                        std::get<ast::SetOperation>(query.body));
    CheckHeight(binding, plan, 0);
    return plan;
  });
}

PlanPtr BindNamedQuery(const Context& context, const ast::NamedQuery& named) {
  const PlanPtr plan = BindQuery(context, *named.query);
  if (named.columns.empty()) return Named(plan, named.name);
  Visibles columns = Table::Of(plan).columns;
  At(named.query->place, [&] { Rename(columns, named.name, named.columns); });
  return Named(PlanProject(plan, AllColumns(*plan), named.columns), named.name);
}

PlanPtr BindView(Binding& binding, const View& view, const Place& place) {
  binding.catalog.used.insert(Lower(view.name));
  if (view.cached) {
    binding.catalog.used.insert(view.cached_from.begin(), view.cached_from.end());
    return view.cached;
  }
  const auto [entry, is_new] = binding.views.try_emplace(&view);
  if (!is_new && !entry->second) FailAt(place, "the view \"{}\" would read itself", view.name);
  if (!is_new) return entry->second;
  if (const auto* named = std::get_if<ast::NamedQuery>(&view.definition)) {
    entry->second = BindNamedQuery({binding}, *named);
  } else if (const auto* files = std::get_if<Files>(&view.definition)) {
    entry->second = binding.catalog.Read(*files);
  } else if (const auto* saved = std::get_if<Saved>(&view.definition)) {
    entry->second = BindSaved(binding, saved->name);
  } else {
    entry->second = std::get<PlanPtr>(view.definition);
  }
  return entry->second;
}

PlanPtr InlineTable(const Context& context, const ast::CreateFunction& function,
                    const Visibles& arguments) {
  const Scope parameters{nullptr, context.level, &arguments};
  PlanPtr plan = BindQuery(context.Within(&parameters), *function.table);
  if (!function.columns) return plan;
  Exprs columns = AllColumns(*plan);
  if (columns.size() != function.columns->num_fields()) {
    Fail("{} is to return {} column(s), but its query has {}", function.name,
         function.columns->num_fields(), columns.size());
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    columns[i] = CastTo(columns[i], function.columns->field(i)->type());
  }
  return PlanProject(plan, std::move(columns), function.columns->field_names());
}

PlanPtr Bind(Catalog& catalog, const ast::Query& query) {
  return BindStatement(catalog, [&](Binding& binding) { return BindQuery({binding}, query); });
}

PlanPtr Bind(Catalog& catalog, const View& view, const Place& place, bool only_checks) {
  const auto bind = [&](Binding& binding) {
    return At(place, [&] { return BindView(binding, view, place); });
  };
  return BindStatement(catalog, bind, only_checks);
}

void CheckFunction(Catalog& catalog, const ast::CreateFunction& function, const Place& place) {
  arrow::FieldVector fields;
  for (const auto& parameter : function.parameters) {
    fields.push_back(arrow::field(parameter.name, parameter.type));
  }
  const auto bind = [&](Binding& binding) {
    Block caller({binding}, Table::Of(PlanValues({}, arrow::schema(fields)), function.name));
    if (function.value) {
      caller.Inline(function, caller.table.columns);
      return caller.table.plan;
    }
    Visibles arguments = caller.table.columns;
    for (Visible& argument : arguments) argument.value = SeenFromInside(argument.value, 1);
    return InlineTable(caller.context().InSubquery(), function, arguments);
  };
  At(place, [&] { BindStatement(catalog, bind, /*only_checks=*/true); });
}

}  // namespace riffle::sql
