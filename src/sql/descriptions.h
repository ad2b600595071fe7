#pragma once

#include "sql/catalog.h"

// The tables that SHOW, DESCRIBE, SET and EXPLAIN give.

namespace riffle::sql {

/// A table of text.
PlanPtr TextTable(const std::vector<std::string>& columns,
                  const std::vector<std::vector<std::string>>& rows);

/// As Spark writes a type: in lower case but for its members' names, and without spaces.
std::string LowerCaseName(const arrow::DataType& type);

PlanPtr DescribeColumns(const Plan& table);
PlanPtr DescribeFunction(const Catalog& catalog, const std::string& name);
PlanPtr Show(Catalog& catalog, const ast::Show& show);

/// One setting, or all without a key.
PlanPtr ShowSettings(const Catalog& catalog, const std::string& key);

/// A line for each node, indented below the node that reads it.
std::string DescribeTree(const Plan& plan);

}  // namespace riffle::sql
