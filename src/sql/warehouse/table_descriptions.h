#pragma once

#include "sql/catalog.h"
#include "sql/table_ast.h"

namespace riffle::sql {

/// Collective. The rows of DESCRIBE, SHOW PARTITIONS and the like, laid out as in Spark.
PlanPtr Inspect(Catalog& catalog, const ast::RelationPtr& table, const ast::Inspect& inspect);

}  // namespace riffle::sql
