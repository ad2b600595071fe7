#pragma once

#include "sql/warehouse/warehouse.h"

// Completes what CREATE says into what the catalog keeps. All is collective.

namespace riffle::sql {

/// Takes the columns from `rows`, which may be null, or else from an external table's files.
/// The partition columns go last.
SavedTable DefineTable(RankContext& context, Catalog& catalog, const std::string& name,
                       SavedTable table, const Plan* rows);

SavedTable DefineView(Catalog& catalog, const std::string& name, SavedTable view,
                      const ast::Query& query);

/// Refuses a type that files cannot hold, and a DEFAULT that is not of that type.
void CheckNewColumn(Catalog& catalog, const SavedTable::Column& column);

}  // namespace riffle::sql
