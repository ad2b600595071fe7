#pragma once

#include "sql/binder/block.h"

// The steps of binding a query that more than one of the binder's files use.

namespace riffle::sql {

/// By a table's name in lower case, the strategy that a hint asks for.
using JoinHints = std::map<std::string, JoinStrategy>;

// queries.cc
PlanPtr BindQuery(const Context& context, const ast::Query& query);
PlanPtr BindNamedQuery(const Context& context, const ast::NamedQuery& named);
PlanPtr BindView(Binding& binding, const View& view, const Place& place);

/// The table of a function that was defined in SQL, with these arguments.
PlanPtr InlineTable(const Context& context, const ast::CreateFunction& function,
                    const Visibles& arguments);

// saved_tables.cc
PlanPtr BindSaved(Binding& binding, const std::string& name);

/// Fails if a saved view is being bound, which must not use `what`.
void RefuseInSavedView(const Binding& binding, std::string_view what, std::string_view name);

// select.cc
PlanPtr BindSelect(const Context& context, const ast::Select& select, const Place& place);

// set_operations.cc
PlanPtr BindSetOperation(const Context& context, const ast::SetOperation& operation);

/// Casts each column of the rows to the type that all of its values fit.
void Unify(std::vector<Exprs>& rows, const char* what);

// relations.cc
Table BindRelation(const Context& context, const ast::Relation& relation, const JoinHints& hints);
ast::Names NameOf(const Context& context, const ast::NamedTable& table);
void Rename(Visibles& columns, const std::string& table, const ast::Names& names);

/// Adds the generator's columns to the block's plan, and returns them.
Visibles Explode(Block& block, const ast::Term& call, bool outer);

// joins.cc
Table BindJoin(const Context& context, const ast::Join& join, const JoinHints& hints);

// reshaping.cc
Table BindPivot(const Context& context, const ast::Pivot& pivot, const JoinHints& hints);
Table BindUnpivot(const Context& context, const ast::Unpivot& unpivot, const JoinHints& hints);

// grouping.cc
/// Groups the block's rows if the query does. `terms` are all that follow the grouping.
void BindGrouping(Block& block, const ast::Select& select, const std::vector<Output>& outputs,
                  const std::vector<const ast::Term*>& terms);

/// The output that a term such as 2 stands for in GROUP BY or ORDER BY; null for other terms.
const Output* OutputAt(const ast::Term& term, const std::vector<Output>& outputs);
void CheckKey(const ExprPtr& key, const Place& place);

// windows.cc
void BindWindows(Block& block, const ast::Select& select,
                 const std::vector<const ast::Term*>& terms);

/// Gives window(time, ...) among the terms its column, which is named "window".
void BindTimeWindow(Block& block, const std::vector<const ast::Term*>& terms);

// hints.cc
JoinHints JoinHintsOf(const ast::Select& select);
PlanPtr WithPartitionHints(const Context& context, const ast::Select& select,
                           const Visibles& outputs, PlanPtr plan);

// hidden_columns.cc
/// Call it for each name that is looked up.
void NoteName(const Binding& binding, const ast::Names& name);

/// Adds the hidden columns, under the table's `name`, if the statement wants any and it has them.
Table WithHiddenColumns(Binding& binding, Table table, const std::string& name = "");
ExprPtr InputFileName(const Binding& binding, const Table& table);

}  // namespace riffle::sql
