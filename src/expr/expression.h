#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "columns/batch.h"

namespace riffle {

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;
using Exprs = std::vector<ExprPtr>;

class Kernel;

/// A typed expression over the columns of one batch. Immutable. Its value depends on nothing but
/// the row: the binder turns clocks into literals and gives rand() the row's number.
struct Expr {
  enum Kind {
    kColumn,
    kLiteral,
    kCall,         ///< Operators and casts too.
    kOuterColumn,  ///< Of an enclosing query; the optimizer removes these.
    kParameter,    ///< Of a lambda whose body is still being bound.
  };

  Kind kind;
  TypePtr type;
  int index = 0;       ///< Of the column or parameter.
  int depth = 0;       ///< For an outer column: 1 is the nearest enclosing subquery node.
  Column value;        ///< A literal's one row.
  std::string name;    ///< A call's function, by its first name.
  std::string detail;  ///< What else tells calls apart: a cast's mode, a lambda's body.
  Exprs args;          ///< Already cast to the types that the kernel takes.
  std::shared_ptr<const Kernel> kernel;
};

ExprPtr ColumnRef(int index, TypePtr type);
ExprPtr ColumnRef(int index, const arrow::Schema& schema);
ExprPtr OuterColumnRef(int depth, int index, TypePtr type);

ExprPtr Literal(Column one_row, TypePtr type);
ExprPtr NullLiteral(TypePtr type);
ExprPtr BoolLiteral(bool value);
ExprPtr IntLiteral(int32_t value);
ExprPtr BigintLiteral(int64_t value);
ExprPtr TextLiteral(std::string_view value);

inline bool IsCall(const Expr& expr, std::string_view name) {
  return expr.kind == Expr::kCall && expr.name == name;
}

/// Whether two expressions are the same, and so have the same value.
bool Same(const Expr& a, const Expr& b);

/// Readable, and different for different expressions. Without names, columns are #0, #1...
std::string ToString(const Expr& expr, const std::vector<std::string>& column_names = {});

/// Calls `visit` for the expression and all below it.
void Visit(const ExprPtr& expr, const std::function<void(const ExprPtr&)>& visit);

/// From the top down, replaces each part for which `replace` gives an expression, of the same type.
ExprPtr Rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace);

/// Puts columns[i] in the place of column i.
ExprPtr Substitute(const ExprPtr& expr, const Exprs& columns);

/// The columns that are read, in order, each once.
std::vector<int> ColumnsOf(const Exprs& exprs);

/// Whether all its leaves are literals.
bool IsConstant(const Expr& expr);

}  // namespace riffle
