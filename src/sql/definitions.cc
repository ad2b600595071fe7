#include "sql/definitions.h"

#include <set>

#include "expr/call.h"
#include "plan/optimizer/optimizer.h"
#include "sql/binder/binder.h"

namespace riffle::sql {
namespace {

/// Puts a definition in place, and takes it back unless `check` passes.
template <class Definition>
void Define(std::map<std::string, Definition>& definitions, const std::string& name,
            Definition definition, const std::function<void(const Definition&)>& check) {
  auto old = definitions.extract(name);
  try {
    check(definitions.emplace(name, std::move(definition)).first->second);
  } catch (const Error&) {
    definitions.erase(name);
    definitions.insert(std::move(old));
    throw;
  }
}

}  // namespace

void Apply(Catalog& catalog, const ast::CreateView& create, const Place& place) {
  const std::string& name = create.view.name;
  const bool exists = catalog.views.contains(Lower(name));
  if (exists && !create.replaces) {
    FailAt(place, "there is already a table \"{}\"; write CREATE OR REPLACE", name);
  }
  View view{name, create.view};
  if (create.files) {
    view.definition = Files{{create.files->path}, {create.files->format, create.files->options}};
  }
  Define<View>(catalog.views, Lower(name), std::move(view), [&](const View& defined) {
    if (!catalog.is_replaying) Bind(catalog, defined, place, /*only_checks=*/true);
  });
  catalog.DropCachesMadeOf(Lower(name));
}

void Apply(Catalog& catalog, const ast::CreateFunction& create, const Place& place) {
  const bool exists = catalog.functions.contains(create.name);
  if (exists && create.if_absent) return;
  if (exists && !create.replaces) {
    FailAt(place, "there is already a function \"{}\"; write CREATE OR REPLACE", create.name);
  }
  if (std::ranges::contains(AllFunctions(), create.name, &FunctionSummary::name)) {
    FailAt(place, "\"{}\" is the name of a built-in function", create.name);
  }
  if (catalog.user_functions.contains(create.name)) {
    FailAt(place, "\"{}\" is the name of a function in C++", create.name);
  }
  std::set<std::string> names;
  for (const auto& parameter : create.parameters) {
    if (!names.insert(Lower(parameter.name)).second) {
      FailAt(place, "two parameters are named \"{}\"", parameter.name);
    }
  }
  Define<ast::CreateFunction>(catalog.functions, create.name, create, [&](const auto& defined) {
    if (!catalog.is_replaying) CheckFunction(catalog, defined, place);
  });
  catalog.DropCachesMadeOf(create.name);
}

void Apply(Catalog& catalog, const ast::Forget& forget, const Place& place) {
  using enum ast::Forget::What;
  const std::string key = Lower(forget.name);
  if (forget.what == kFileLists) return catalog.ForgetFilesAt("/");
  if (forget.what == kSetting) {
    std::erase_if(catalog.settings,
                  [&](const auto& setting) { return key.empty() || setting.first == forget.name; });
  } else if (forget.what == kAllCaches) {
    for (auto& [name, view] : catalog.views) view.cached = nullptr;
  } else if (forget.what == kFunction) {
    if (catalog.functions.erase(key) == 0 && !forget.if_present) {
      FailAt(place, "there is no function \"{}\" that was defined in SQL", forget.name);
    }
  } else if (!forget.if_present || catalog.FindView(key) != nullptr) {
    At(place, [&] { catalog.ViewNamed(forget.name).cached = nullptr; });
    if (forget.what == kView) catalog.views.erase(key);
  }
}

void Apply(Catalog& catalog, const ast::Set& set, const Place& place) {
  static const std::map<std::string, std::set<std::string>> kFixed = {
      {"spark.sql.ansi.enabled", {"true"}},
      {"spark.sql.ansi.doublequotedidentifiers", {"false"}},
      {"spark.sql.casesensitive", {"false"}},
      {"spark.sql.decimaloperations.allowprecisionloss", {"true"}},
      {"spark.sql.groupbyordinal", {"true"}},
      {"spark.sql.mapkeydeduppolicy", {"exception"}},
      {"spark.sql.orderbyordinal", {"true"}},
      {"spark.sql.parser.escapedstringliterals", {"false"}},
      {"spark.sql.session.timezone", {"utc", "etc/utc", "gmt", "z", "+00:00"}},
      {"spark.sql.storeassignmentpolicy", {"ansi"}},
      {"spark.sql.timestamptype", {"timestamp_ltz"}}};
  const std::string key = Lower(set.key);
  const std::string text = set.value.value_or("");
  std::string value = Lower(text);
  std::erase_if(value, [](char c) { return c == '\'' || c == '"'; });
  const auto fixed = kFixed.find(key);
  if (fixed != kFixed.end()
          ? !fixed->second.contains(value)
          : key.starts_with("spark.sql.legacy.") && value != "false" && value != "corrected") {
    FailAt(place, "{} = {} is not supported: riffle follows Spark 4's defaults, in UTC", set.key,
           text);
  }
  std::erase_if(catalog.settings,
                [&](const auto& setting) { return SameName(setting.first, key); });
  catalog.settings[set.key] = text;
}

PlanPtr Apply(RankContext& context, Catalog& catalog, const ast::Cache& cache, const Place& place) {
  if (cache.table.query) Apply(catalog, ast::CreateView{cache.table}, place);
  View& view = *At(place, [&] { return &catalog.ViewNamed(cache.table.name); });
  if (view.cached) return view.cached;
  catalog.used.clear();
  const PlanPtr plan = Bind(catalog, view, place);
  view.cached_from = catalog.used;
  const CachedNode node{Optimize(context, plan),
                        std::make_shared<std::shared_ptr<CachedNode::Rows>>()};
  return view.cached = std::make_shared<Plan>(node, plan->schema, view.name);
}

}  // namespace riffle::sql
