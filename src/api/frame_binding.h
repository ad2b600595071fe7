#pragma once

#include "api/frame.h"
#include "sql/binder/queries.h"

// Gives frames to SQL's binder as the tables of a FROM clause.
//
// A column that was taken from a DataFrame, as in df["x"], is written as the column x of a table
// whose name is the tag that x had in df. Before binding, each such table is added, hidden, with
// the nearest column that descends from that one.

namespace riffle::api {

std::string TagOf(uint64_t serial, const sql::Visible& column);

/// Whether it was added for a tag, or as a hidden column of the files.
bool IsForOneStep(const sql::Visible& column);

/// The frames' tables, in which the terms find the columns that they took from DataFrames.
std::vector<sql::ast::RelationPtr> RelationsOf(const std::vector<Frame>& frames,
                                               const sql::ast::Terms& terms);

/// Collective if one of the terms that `bind` will bind has a subquery.
sql::Table BindTerms(SessionState& session, const sql::ast::Terms& terms,
                     const std::function<sql::Table(const sql::Context&)>& bind);

/// `select` lacks its FROM.
sql::Table BindSelect(SessionState& session, const Frame& frame, sql::ast::Select select);

/// Values for each row of a frame, over a plan that begins with the columns of the frame's.
struct RowValues {
  PlanPtr plan;
  Exprs values;
};
RowValues BindRowValues(SessionState& session, const Frame& frame, const sql::ast::Terms& terms);

/// Fails if there is no such column. The name's dots and backticks are plain characters.
const sql::Visible& ColumnNamed(const sql::Visibles& columns, const std::string& name);

}  // namespace riffle::api
