#include "plan/optimizer/selectivity.h"

#include <cmath>
#include <map>

#include <arrow/type.h>

#include "expr/call.h"
#include "plan/optimizer/simplify.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

// Where statistics say nothing.
constexpr double kShareEqual = 0.05;
constexpr double kShareLike = 0.1;
constexpr double kShareOther = 0.3;
constexpr double kShareOrdered = 0.5;  ///< For a comparison of two columns.

using SpreadOf = std::function<Spread(const Expr&)>;

/// The value as it is held, as a ColumnSummary has it.
std::optional<double> HeldNumber(const Expr& literal) {
  if (literal.kind != Expr::kLiteral || literal.value.IsNull(0)) return std::nullopt;
  const Column& value = literal.value;
  const auto [kind, width] = TypeOf(*literal.type);
  if (kind == ColumnType::kFloat && width >= 4) {
    return width == 4 ? *value.as<float>() : *value.as<double>();
  }
  if (kind != ColumnType::kSigned) return std::nullopt;
  const std::string_view bytes = value.BytesAt(0);
  double number = static_cast<int8_t>(bytes.back());
  for (size_t i = width - 1; i-- > 0;) number = number * 256 + static_cast<uint8_t>(bytes[i]);
  return number;
}

/// A comparison of a column with a constant.
struct Bound {
  Id column;
  bool is_upper;
  double share;
};

std::optional<Bound> AsBound(const Expr& term, const SpreadOf& spread_of) {
  if (!IsComparison(term) || IsEquality(term)) return std::nullopt;
  const bool is_flipped = term.args[0]->kind == Expr::kLiteral;
  ExprPtr column = term.args[is_flipped];
  const ExprPtr& constant = term.args[!is_flipped];
  if (IsCall(*column, "cast")) column = column->args[0];
  if (column->kind != Expr::kColumn || constant->kind != Expr::kLiteral) return std::nullopt;
  const Spread spread = spread_of(*column);
  if (!spread.range) return std::nullopt;
  const auto limit = HeldNumber(*Simplify(CastTo(constant, column->type, CastMode::kTry)));
  if (!limit) return std::nullopt;

  const auto [min, max] = *spread.range;
  const bool is_upper = term.name.starts_with('<') != is_flipped;
  const double reach = is_upper ? *limit - min : max - *limit;
  if (reach < 0) return Bound{column->index, is_upper, 0};
  const double step = spread.is_known ? 1 / spread.values : 0;
  const double share = reach / (max - min) * (1 - step) + (term.name.ends_with('=') ? step : 0);
  return Bound{column->index, is_upper, std::isnan(share) ? 1 : std::min(share, 1.0)};
}

double ShareEqual(const Expr& a, const Expr& b, const SpreadOf& spread_of) {
  if (a.kind != Expr::kLiteral && b.kind != Expr::kLiteral) {
    return 1 / Combine(spread_of(a), spread_of(b)).values;
  }
  const Expr& value = a.kind == Expr::kLiteral ? b : a;
  const Spread spread = spread_of(value);
  const bool is_plain = value.kind == Expr::kColumn || IsCall(value, "cast");
  return std::max(1 / spread.values, spread.is_known && is_plain ? 0 : kShareEqual);
}

double ShareOf(const Expr& term, const SpreadOf& spread_of) {
  if (term.kind == Expr::kLiteral) return IsBoolLiteral(term, true);
  if (term.name == "and") return ShareSatisfying(term.args, spread_of);
  if (term.name == "not") return std::max(1 - ShareOf(*term.args[0], spread_of), kShareEqual);
  if (term.name == "or") {
    double failing = 1;
    for (const ExprPtr& arg : term.args) failing *= 1 - ShareOf(*arg, spread_of);
    return 1 - failing;
  }
  if (term.name == "isnull") return std::max(spread_of(*term.args[0]).null_share, 0.01);
  if (term.name == "isnotnull") return 1 - spread_of(*term.args[0]).null_share;
  if (IsEquality(term)) return ShareEqual(*term.args[0], *term.args[1], spread_of);
  if (term.name == "in") {
    const double each = ShareEqual(*term.args[0], *term.args.back(), spread_of);
    return std::min(each * (term.args.size() - 1), 1.0);
  }
  if (const auto bound = AsBound(term, spread_of)) return bound->share;
  if (IsComparison(term) && !IsConstant(*term.args[0]) && !IsConstant(*term.args[1])) {
    return kShareOrdered;
  }
  const bool matches_text =
      term.name.ends_with("like") || term.name.ends_with("swith") || term.name == "contains";
  return matches_text ? kShareLike : kShareOther;
}

}  // namespace

double ShareSatisfying(const Exprs& terms, const SpreadOf& spread_of) {
  double share = 1;
  std::map<Id, std::array<double, 2>> ranges;  // What the lower and the upper bound leave.
  for (const ExprPtr& term : terms) {
    if (const auto bound = AsBound(*term, spread_of)) {
      double& left =
          ranges.try_emplace(bound->column, std::array{1.0, 1.0}).first->second[bound->is_upper];
      left = std::min(left, bound->share);
    } else {
      share *= ShareOf(*term, spread_of);
    }
  }
  for (const auto& [column, left] : ranges) share *= std::max(left[0] + left[1] - 1, 1e-6);
  return share;
}

}  // namespace riffle::optimizer
