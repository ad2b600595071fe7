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
std::vector<ast::NamedQuery> ParseWith(Tokens& in);

/// A query within the scope of a WITH that was read before it.
ast::QueryPtr WithCommonTables(std::vector<ast::NamedQuery> with, const ast::QueryPtr& query);

// statements.cc
std::string ParseOptionName(Tokens& in);

/// (key [=] value, ...)
FormatSettings ParseOptions(Tokens& in);

// table_statements.cc
/// These begin after CREATE [OR REPLACE], INSERT and DESCRIBE.
ast::TableStatementPtr ParseCreateSaved(Tokens& in, bool replaces);
ast::TableStatementPtr ParseInsertInto(Tokens& in, std::vector<ast::NamedQuery> with);
ast::TableStatementPtr ParseDescribeTable(Tokens& in);

/// Any other statement about a saved table; null if none follows.
ast::TableStatementPtr ParseTableStatement(Tokens& in);

// group_by.cc
ast::GroupBy ParseGroupBy(Tokens& in);

}  // namespace riffle::sql
