#include "exec/join/range_terms.h"

#include <arrow/type.h>

#include "base/error.h"
#include "expr/call.h"
#include "expr/types.h"
#include "plan/builders.h"

namespace riffle {
namespace {

using Inequality = RangeTerms::Inequality;

struct Candidate {
  Inequality inequality;  // Still over the columns of both sides.
  ExprPtr equivalent;     // The term that it stands for in full, if any.
};

/// Whether a cast keeps the order of numbers, and rounds them by no more than a FLOAT does.
bool IsWidening(const Expr& expr) {
  if (!IsCall(expr, "cast")) return false;
  const TypePtr& from = expr.args[0]->type;
  return IsNumber(from) && IsNumber(expr.type) && WiderType(from, expr.type)->Equals(expr.type);
}

ExprPtr Uncast(const ExprPtr& expr) { return IsWidening(*expr) ? Uncast(expr->args[0]) : expr; }

/// Whether adding y to x - y gives x again, but for the rounding of floats. Months do not, nor do
/// whole days between timestamps, or decimals that may have been rounded to fit.
bool CanBeUndone(const Expr& difference) {
  const auto both = [&](auto is_kind) {
    return is_kind(difference.args[0]->type) && is_kind(difference.args[1]->type);
  };
  if (IsCall(difference, "datediff")) return both(IsDate);
  if (difference.type->id() == arrow::Type::DECIMAL128) {
    return static_cast<const arrow::DecimalType&>(*difference.type).precision() <
           arrow::Decimal128Type::kMaxPrecision;
  }
  return both(IsNumber) || both(IsMoment);
}

/// `base` plus or minus `offset` as the low or high end of an interval. Where sums are rounded,
/// the end moves outwards by more than that.
ExprPtr Shifted(const ExprPtr& base, const std::string& sign, const ExprPtr& offset, bool is_exact,
                bool is_low) {
  if (is_exact) return Call(sign, {base, offset});
  const Exprs reals = {CastTo(base, arrow::float64()), CastTo(offset, arrow::float64())};
  const ExprPtr slack = Call("+", {Call("*", {Call("abs", {reals[0]}), NumberLiteral("1e-15")}),
                                   Call("*", {Call("abs", {reals[1]}), NumberLiteral("1e-6")})});
  return Call(is_low ? "-" : "+", {Call(sign, reals), slack});
}

/// NaN is the greatest number, so as a low end it would exclude everything.
ExprPtr WithoutNan(const ExprPtr& low) {
  return Call("nanvl", {low, CastTo(TextLiteral("-Infinity"), arrow::float64())});
}

class Finder {
 public:
  explicit Finder(const JoinSpec& spec) : left_width_(spec.inputs[kLeft]->num_fields()) {}

  void Consider(const ExprPtr& term) {
    const bool is_less = IsCall(*term, "<") || IsCall(*term, "<=");
    if (!is_less && !IsCall(*term, ">") && !IsCall(*term, ">=")) return;
    const ExprPtr& lesser = term->args[is_less ? 0 : 1];
    const ExprPtr& greater = term->args[is_less ? 1 : 0];
    const bool is_exact = lesser->type->Equals(greater->type);
    if (Add({lesser, greater, is_exact && term->name.size() == 1}, is_exact ? term : nullptr)) {
      return;
    }
    try {
      ConsiderDifference(lesser, greater, /*is_upper_limit=*/true);
      ConsiderDifference(greater, lesser, /*is_upper_limit=*/false);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the types cannot be added.
    }
  }

  /// The inequalities that best look like the two ends of one range.
  BySide<const Candidate*> Choose() const {
    BySide<const Candidate*> best{};
    for (const Side side : kSides) {
      if (!found_[side].empty()) best[side] = found_[side].data();
    }
    int best_score = -1;
    for (const Candidate& left : found_[kLeft]) {
      for (const Candidate& right : found_[kRight]) {
        const int score = Affinity(left.inequality, right.inequality);
        if (score > std::exchange(best_score, std::max(score, best_score))) best = {&left, &right};
      }
    }
    return best;
  }

  ExprPtr OverOwnSide(const ExprPtr& expr) const {
    return Rewrite(expr, [&](const ExprPtr& part) {
      const bool moves = part->kind == Expr::kColumn && part->index >= left_width_;
      return moves ? ColumnRef(part->index - left_width_, part->type) : nullptr;
    });
  }

 private:
  static int Affinity(const Inequality& a, const Inequality& b) {
    const auto alike = [](const ExprPtr& x, const ExprPtr& y) {
      return ColumnsOf(Exprs{x}) == ColumnsOf(Exprs{y});
    };
    return 2 * (alike(a.low, b.high) || alike(a.high, b.low)) + a.low->type->Equals(b.low->type);
  }

  /// The one side whose columns it reads.
  std::optional<Side> SideOf(const ExprPtr& expr) const {
    const std::vector<int> columns = ColumnsOf(Exprs{expr});
    if (columns.empty()) return std::nullopt;
    if (columns.back() < left_width_) return kLeft;
    if (columns.front() >= left_width_) return kRight;
    return std::nullopt;
  }

  bool Add(Inequality inequality, const ExprPtr& term) {
    auto& [low, high, is_strict] = inequality;
    const std::optional<Side> side = SideOf(low);
    if (!side || SideOf(high) != Other(*side)) return false;
    const TypePtr type =
        low->type->Equals(high->type) ? low->type : WiderType(low->type, high->type);
    if (!type || IsVoid(type)) return false;
    low = CastTo(low, type);
    high = CastTo(high, type);
    found_[*side].push_back({inequality, CanFail(*low) || CanFail(*high) ? nullptr : term});
    return true;
  }

  /// A limit on x - y or on abs(x - y), with x and y from different sides, makes a band.
  void ConsiderDifference(const ExprPtr& limited, const ExprPtr& limit, bool is_upper_limit) {
    ExprPtr difference = Uncast(limited);
    const bool is_distance = is_upper_limit && IsCall(*difference, "abs");
    if (is_distance) difference = Uncast(difference->args[0]);
    if (!IsCall(*difference, "-") && !IsCall(*difference, "datediff")) return;
    const ExprPtr& x = difference->args[0];
    const ExprPtr& y = difference->args[1];
    const std::optional<Side> x_side = SideOf(x);
    const std::optional<Side> moved = IsConstant(*limit) ? kRight : SideOf(limit);
    if (!x_side || !moved || SideOf(y) != Other(*x_side)) return;
    if (!CanBeUndone(*difference)) return;

    const bool is_exact = IsMoment(x->type) || (IsInteger(x->type) && IsInteger(limit->type));
    // a - b <= limit, or >= limit.
    const auto add = [&](const ExprPtr& a, const ExprPtr& b) {
      const bool moves_b = SideOf(b) == moved;
      const bool is_low = moves_b != is_upper_limit;
      ExprPtr end = Shifted(moves_b ? b : a, moves_b ? "+" : "-", limit, is_exact, is_low);
      ExprPtr point = moves_b ? a : b;
      if (!is_exact) {
        point = CastTo(point, arrow::float64());
        if (is_low) end = WithoutNan(end);
        if (!is_low && !is_distance) point = WithoutNan(point);
      }
      Add(is_low ? Inequality{end, point} : Inequality{point, end}, nullptr);
    };
    add(x, y);
    if (is_distance) add(y, x);
  }

  int left_width_;
  BySide<std::vector<Candidate>> found_;  // By the side of the low end.
};

}  // namespace

std::optional<RangeTerms> RangeTerms::Find(const JoinSpec& spec) {
  Exprs terms = Conjuncts(spec.condition);
  Finder finder(spec);
  for (const ExprPtr& term : terms) finder.Consider(term);
  const BySide<const Candidate*> chosen = finder.Choose();
  if (chosen[kLeft] == nullptr && chosen[kRight] == nullptr) return std::nullopt;

  RangeTerms range;
  for (const Side side : kSides) {
    if (chosen[side] == nullptr) continue;
    const auto& [low, high, is_strict] = chosen[side]->inequality;
    range.by_low_side[side] = {finder.OverOwnSide(low), finder.OverOwnSide(high), is_strict};
    std::erase(terms, chosen[side]->equivalent);
  }
  range.rest = Conjunction(terms);
  return range;
}

}  // namespace riffle
