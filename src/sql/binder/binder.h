#pragma once

#include "sql/catalog.h"

namespace riffle::sql {

/// Resolves a query's names and types, and gives a plan for the optimizer. Collective, as it may
/// read the footers of files.
PlanPtr Bind(Catalog& catalog, const ast::Query& query);

/// The plan of a view, or of its cache. With `only_checks`, few files are opened, and the plan must
/// not be run.
PlanPtr Bind(Catalog& catalog, const View& view, const Place& place, bool only_checks = false);

/// Fails if the function's body is wrong whatever its arguments are.
void CheckFunction(Catalog& catalog, const ast::CreateFunction& function, const Place& place);

}  // namespace riffle::sql
