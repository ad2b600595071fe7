#include "expr/expression.h"

#include <set>

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "columns/value_text.h"

namespace riffle {
namespace {

template <class T>
ExprPtr FixedLiteral(T value, TypePtr type) {
  Column column = Column::Fixed(sizeof(T), 1);
  *column.as<T>() = value;
  return Literal(std::move(column), std::move(type));
}

}  // namespace

ExprPtr ColumnRef(int index, TypePtr type) {
  return std::make_shared<Expr>(Expr::kColumn, std::move(type), index);
}

ExprPtr ColumnRef(int index, const arrow::Schema& schema) {
  return ColumnRef(index, schema.field(index)->type());
}

ExprPtr OuterColumnRef(int depth, int index, TypePtr type) {
  return std::make_shared<Expr>(Expr::kOuterColumn, std::move(type), index, depth);
}

ExprPtr Literal(Column one_row, TypePtr type) {
  return std::make_shared<Expr>(
      Expr{.kind = Expr::kLiteral, .type = std::move(type), .value = std::move(one_row)});
}

ExprPtr NullLiteral(TypePtr type) {
  Column null = Column::AllNull(TypeOf(*type), 1);
  return Literal(std::move(null), std::move(type));
}

ExprPtr BoolLiteral(bool value) { return FixedLiteral(value, arrow::boolean()); }
ExprPtr IntLiteral(int32_t value) { return FixedLiteral(value, arrow::int32()); }
ExprPtr BigintLiteral(int64_t value) { return FixedLiteral(value, arrow::int64()); }

ExprPtr TextLiteral(std::string_view value) {
  return Literal(Column::TextFromEnds(Buffer::CopyOf(value), std::array{value.size()}),
                 arrow::utf8());
}

bool Same(const Expr& a, const Expr& b) {
  if (&a == &b) return true;
  if (a.kind != b.kind || a.index != b.index || a.depth != b.depth || a.name != b.name ||
      a.detail != b.detail || !a.type->Equals(b.type)) {
    return false;
  }
  if (a.kind == Expr::kLiteral) {
    if (a.value.IsNull(0) || b.value.IsNull(0)) return a.value.IsNull(0) == b.value.IsNull(0);
    return a.value.BytesAt(0) == b.value.BytesAt(0);
  }
  return std::ranges::equal(a.args, b.args,
                            [](const ExprPtr& x, const ExprPtr& y) { return Same(*x, *y); });
}

std::string ToString(const Expr& expr, const std::vector<std::string>& column_names) {
  switch (expr.kind) {
    case Expr::kColumn:
      return column_names.empty() ? fmt::format("#{}", expr.index) : column_names[expr.index];
    case Expr::kOuterColumn:
      return fmt::format("outer{}#{}", expr.depth, expr.index);
    case Expr::kParameter:
      return fmt::format("parameter#{}", expr.index);
    case Expr::kLiteral: {
      // Without names it is an identity, in which 1 and 1L must differ.
      const std::string type = column_names.empty() ? "::" + expr.type->ToString() : "";
      if (expr.value.IsNull(0)) return "NULL" + type;
      const Column text = ToText(expr.value, expr.type);
      return TypeOf(*expr.type).kind == ColumnType::kText
                 ? fmt::format("{:?}{}", text.BytesAt(0), type)
                 : fmt::format("{}{}", text.BytesAt(0), type);
    }
    default:
      std::vector<std::string> args;
      for (const ExprPtr& arg : expr.args) args.push_back(ToString(*arg, column_names));
      if (!expr.detail.empty()) args.push_back(expr.detail);
      return fmt::format("{}({})", expr.name, fmt::join(args, ", "));
  }
}

void Visit(const ExprPtr& expr, const std::function<void(const ExprPtr&)>& visit) {
  visit(expr);
  for (const ExprPtr& arg : expr->args) Visit(arg, visit);
}

ExprPtr Rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace) {
  if (ExprPtr replaced = replace(expr)) return replaced;
  Exprs args = expr->args;
  for (ExprPtr& arg : args) arg = Rewrite(arg, replace);
  if (args == expr->args) return expr;
  auto copy = std::make_shared<Expr>(*expr);
  copy->args = std::move(args);
  return copy;
}

ExprPtr Substitute(const ExprPtr& expr, const Exprs& columns) {
  return Rewrite(expr, [&](const ExprPtr& part) {
    return part->kind == Expr::kColumn ? columns[part->index] : nullptr;
  });
}

std::vector<int> ColumnsOf(const Exprs& exprs) {
  std::set<int> columns;
  for (const ExprPtr& expr : exprs) {
    Visit(expr, [&](const ExprPtr& part) {
      if (part->kind == Expr::kColumn) columns.insert(part->index);
    });
  }
  return {columns.begin(), columns.end()};
}

bool IsConstant(const Expr& expr) {
  return expr.kind == Expr::kLiteral ||
         (expr.kind == Expr::kCall &&
          std::ranges::all_of(expr.args, [](const ExprPtr& arg) { return IsConstant(*arg); }));
}

}  // namespace riffle
