#pragma once

#include <vector>

#include "sql/ast.h"

namespace riffle::sql {

/// The statements of a script, which semicolons separate. Fails at the first mistake of syntax.
std::vector<ast::Statement> Parse(Script script);

// For the parts of a saved table's definition.
ast::QueryPtr ParseOneQuery(Script script);
ast::TermPtr ParseOneTerm(Script script);

/// Whether text that is being typed is blank or ends with a semicolon, outside quotes and comments.
bool IsComplete(std::string_view text);

}  // namespace riffle::sql
