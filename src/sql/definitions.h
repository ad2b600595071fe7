#pragma once

#include "sql/catalog.h"

// The statements that only change the catalog. One that fails changes nothing.

namespace riffle::sql {

void Apply(Catalog& catalog, const ast::CreateView& create, const Place& place);
void Apply(Catalog& catalog, const ast::CreateFunction& create, const Place& place);
void Apply(Catalog& catalog, const ast::Forget& forget, const Place& place);

/// Refuses a setting by which Spark would give other results than riffle does.
void Apply(Catalog& catalog, const ast::Set& set, const Place& place);

/// Returns the cache, whose rows are computed when it is first lowered.
PlanPtr Apply(RankContext& context, Catalog& catalog, const ast::Cache& cache, const Place& place);

}  // namespace riffle::sql
