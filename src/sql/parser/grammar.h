#pragma once

#include "sql/parser/tokens.h"

// The rules of the grammar that more than one of the parser's files use.

namespace riffle::sql {

// terms.cc
ast::TermPtr ParseTerm(Tokens& in);
ast::Terms ParseTerms(Tokens& in);

/// Without predicates and logic, for places where IN or AND means something else.
ast::TermPtr ParseValue(Tokens& in);

/// A term with any alias, as in a select list.
ast::TermPtr ParseItem(Tokens& in);
std::vector<ast::Order> ParseOrders(Tokens& in);

/// Works out the term's height, and refuses one that is too tall.
ast::TermPtr Finish(ast::Term term);
ast::TermPtr Operator(const Place& place, std::string name, ast::Terms args);

/// Whether the next word can be an alias without AS, and does not begin a clause.
bool IsAlias(const Tokens& in);

// primaries.cc
ast::TermPtr ParsePrimary(Tokens& in);
ast::TermPtr TextTerm(const Place& place, const std::string& text);

// calls.cc
ast::TermPtr ParseCall(Tokens& in);
ast::Window ParseWindow(Tokens& in);

// relations.cc
ast::RelationPtr ParseFrom(Tokens& in);
ast::RelationPtr ParseTableName(Tokens& in);
ast::RelationPtr ParseInlineTable(Tokens& in);

// queries.cc
ast::QueryPtr ParseQuery(Tokens& in);
ast::QueryPtr ParseQueryInParentheses(Tokens& in);
bool IsQuery(const Tokens& in, size_t ahead = 0);
ast::QueryPtr SelectAllOf(const ast::RelationPtr& table);

// group_by.cc
ast::GroupBy ParseGroupBy(Tokens& in);

}  // namespace riffle::sql
