#pragma once

#include "sql/binder/scope.h"

namespace riffle::sql {

/// Collective. Runs `bind` with a fresh Binding as often as it takes: once more if it names a
/// hidden column, and as FileTables needs. With `only_checks`, the plan must not be run.
PlanPtr BindStatement(Catalog& catalog, const std::function<PlanPtr(Binding&)>& bind,
                      bool only_checks = false);

/// Notes the conditions of a query, before its tables are read.
void NoteConditions(Binding& binding, const ast::Query& query);

}  // namespace riffle::sql
