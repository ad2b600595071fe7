#include "sql/binder/statement.h"

#include <ranges>

#include <arrow/type.h>

#include "io/dataset.h"
#include "plan/builders.h"
#include "plan/scans.h"
#include "sql/binder/block.h"

namespace riffle::sql {
namespace {

using ast::Term;

constexpr int kMostConditionsToTry = 64;

/// The condition over the columns of `folders`, whatever tables its names are qualified with; null
/// if it needs anything else.
ExprPtr OverFolders(Catalog& catalog, const Term& condition, const Dataset& folders) {
  if (Contains(condition, [](const Term& term) { return term.query != nullptr; })) return nullptr;
  Binding binding{catalog};
  const PlanPtr table = PlanValues({}, folders.schema);
  Block block({binding}, Table::Of(table));
  std::vector<const Term*> names;
  Collect(condition, [](const Term& term) { return term.kind == Term::kName; }, names);
  try {
    for (const Term* name : names) {
      const Visible* column = Find(block.table.columns, {name->names.back()}).column;
      if (column != nullptr) block.Know(*name, column->value);
    }
    ExprPtr bound = block.BindCondition(condition);
    return block.table.plan == table ? bound : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

/// Keeps the files that each term of an AND lets through, unless that is none. Of an OR that needs
/// other columns, one branch will do.
void Narrow(Catalog& catalog, const Term& condition, const Dataset& folders,
            std::vector<uint32_t>& files) {
  if (condition.kind == Term::kOperator && condition.name == "and") {
    for (const ast::TermPtr& term : condition.args) Narrow(catalog, *term, folders, files);
    return;
  }
  const ExprPtr bound = OverFolders(catalog, condition, folders);
  if (!bound && condition.kind == Term::kOperator && condition.name == "or") {
    return Narrow(catalog, *condition.args.back(), folders, files);
  }
  std::vector<uint32_t> passed = FilesPassing(folders, folders.folder_columns, bound, files);
  if (!passed.empty()) files = std::move(passed);
}

/// Goes by the names in the nearest conditions. A wrong guess only costs a footer.
std::vector<uint32_t> LikelyFiles(const Binding& binding, const Dataset& folders) {
  const uint64_t random_calls = binding.catalog.random_calls;
  std::vector<uint32_t> files = AllFiles(*folders.listing);
  for (const ast::TermPtr& condition :
       binding.conditions | std::views::reverse | std::views::take(kMostConditionsToTry)) {
    Narrow(binding.catalog, *condition, folders, files);
  }
  binding.catalog.random_calls = random_calls;
  return files;
}

void NoteWhere(Binding& binding, const ast::Query& query) {
  const auto* select = std::get_if<ast::Select>(&query.body);
  if (select != nullptr && select->where) binding.conditions.push_back(select->where);
}

}  // namespace

void NoteConditions(Binding& binding, const ast::Query& query) {
  NoteWhere(binding, query);
  for (const ast::NamedQuery& entry : query.with) NoteWhere(binding, *entry.query);
}

PlanPtr BindStatement(Catalog& catalog, const std::function<PlanPtr(Binding&)>& bind,
                      bool only_checks) {
  const uint64_t random_calls = catalog.random_calls;
  std::optional<Binding> binding;
  bool has_hidden = false;
  const auto bind_once = [&] {
    catalog.random_calls = random_calls;
    binding.emplace(catalog).has_hidden_columns = has_hidden;
    return bind(*binding);
  };
  const auto bind_fully = [&] {
    if (has_hidden) return bind_once();
    try {
      return bind_once();
    } catch (const WantsHiddenColumns&) {
      has_hidden = true;
    }
    return bind_once();
  };
  return catalog.file_tables.Settle(
      bind_fully, [&](const Dataset& folders) { return LikelyFiles(*binding, folders); },
      only_checks);
}

}  // namespace riffle::sql
