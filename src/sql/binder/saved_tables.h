#pragma once

#include "sql/catalog.h"
#include "sql/table_ast.h"

// Binds the parts of statements about saved tables. All is collective, as Bind is.

namespace riffle::sql {

/// The name that a statement gives, with its dots.
std::string BindTableName(Catalog& catalog, const ast::Relation& table);

/// Binds the query of a view that is to be saved, which may use nothing of this session's.
PlanPtr BindSavedView(Catalog& catalog, const SavedTable& view, const ast::Query& query);

/// By the place of a partition column among them, the value that it is given, as text or NULL.
using PartitionValues = std::map<size_t, std::optional<std::string>>;

PartitionValues BindPartition(Catalog& catalog, const std::string& name, const SavedTable& table,
                              const ast::Partition& partition);

/// Whether rows in this path of key=value folders have those values, however it spells them.
PartitionValues ValuesOfFolder(const SavedTable& table, const std::string& folder);

/// Fails unless the column's DEFAULT can be stored in it.
ExprPtr BindDefault(Catalog& catalog, const SavedTable::Column& column);

/// The rows to insert, with the table's columns. `rows` stands for the statement's query, if given.
PlanPtr BindInsert(Catalog& catalog, const std::string& name, const SavedTable& table,
                   const ast::Insert& insert, PlanPtr rows = nullptr);

}  // namespace riffle::sql
