#pragma once

#include "riffle/column.h"
#include "sql/ast.h"

// A public Column is a term of SQL. Its place is in a text of its own, which messages show.

namespace riffle::api {

struct ColumnNode {
  sql::ast::TermPtr term;
  std::optional<sql::ast::Order> order;  ///< After asc or desc.
  std::vector<Column> members;           ///< What a DataFrame's own "*" stands for in a list.
};

sql::Place PlaceOf(std::string text);

/// Different terms must have different texts: the binder matches keys to results by them.
Column ColumnOf(sql::ast::Term term, std::string text);

/// Fails on an order.
const sql::ast::TermPtr& TermOf(const Column& column);
sql::ast::Terms TermsOf(const std::vector<Column>& columns);
std::vector<sql::ast::Order> OrdersOf(const std::vector<Column>& keys);

/// With commas between.
std::string TextOf(const sql::ast::Terms& terms);

}  // namespace riffle::api
