#include "exec/scan_exclusion.h"

#include <set>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "expr/call.h"
#include "expr/evaluate.h"

namespace riffle {
namespace {

/// A longer IN list is not worth a look at each of its values.
constexpr size_t kMostCandidates = 1000;

bool IsFloat(const Expr& expr) { return arrow::is_floating(expr.type->id()); }

bool IsValue(const ExprPtr& expr) { return expr->kind == Expr::kLiteral; }

/// The column of which `expr` is the value, or a cast that keeps the order and makes no NULLs.
const Expr* ColumnUnder(const Expr& expr) {
  if (expr.kind == Expr::kColumn) return IsOrderable(*expr.type) ? &expr : nullptr;
  if (!IsCall(expr, "cast") || CanFail(expr) || expr.detail.ends_with("NULL")) return nullptr;
  const arrow::Type::type from = expr.args[0]->type->id();
  const arrow::Type::type to = expr.type->id();
  const bool is_exact = arrow::is_integer(from) || arrow::is_decimal(from);
  const bool keeps_order =
      (is_exact && (arrow::is_numeric(to) || arrow::is_decimal(to))) ||
      (arrow::is_floating(from) && to == arrow::Type::DOUBLE) ||
      ((from == arrow::Type::DATE32 || from == to) && to == arrow::Type::TIMESTAMP);
  return keeps_order ? ColumnUnder(*expr.args[0]) : nullptr;
}

/// `subject` compared with a literal.
struct Comparison {
  static std::optional<Comparison> Of(const Expr& expr) {
    static const std::map<std::string, std::string> kMirrored = {
        {"=", "="}, {"<", ">"}, {"<=", ">="}, {">", "<"}, {">=", "<="}};
    if (expr.kind != Expr::kCall || !kMirrored.contains(expr.name)) return std::nullopt;
    Comparison comparison = IsValue(expr.args[0])
                                ? Comparison{kMirrored.at(expr.name), expr.args[1], expr.args[0]}
                                : Comparison{expr.name, expr.args[0], expr.args[1]};
    if (!IsValue(comparison.value) || ColumnUnder(*comparison.subject) == nullptr) {
      return std::nullopt;
    }
    return comparison;
  }

  /// Whether NaN, which is greater than all and which statistics leave out, cannot pass.
  bool RejectsNan() const {
    if (name[0] == '>') return false;
    const ExprPtr nan = CastTo(TextLiteral("NaN"), value->type);
    return RowsWhereTrue(*Call("=", {value, nan}), {1, {}}).empty();
  }

  std::string name;
  ExprPtr subject;
  ExprPtr value;
};

/// Each method gives a condition on bounds that is true only where no row can pass, or null.
class Excluder {
 public:
  ExprPtr ForAll(const Exprs& terms) {
    const std::set<int> outer = without_nan_;
    for (const ExprPtr& term : terms) {
      const auto comparison = Comparison::Of(*term);
      if (comparison && IsFloat(*comparison->subject) && comparison->RejectsNan()) {
        without_nan_.insert(ColumnUnder(*comparison->subject)->index);
      }
    }
    Exprs reasons;
    for (const ExprPtr& term : terms) reasons.push_back(For(*term));
    without_nan_ = outer;
    return AnyOf(reasons);
  }

  const std::vector<int>& columns() const { return columns_; }

 private:
  static ExprPtr AnyOf(Exprs reasons) {
    std::erase(reasons, nullptr);
    if (reasons.empty()) return nullptr;
    return reasons.size() == 1 ? reasons[0] : Call("or", std::move(reasons));
  }

  ExprPtr ForEach(const Exprs& alternatives) {
    Exprs reasons;
    for (const ExprPtr& alternative : alternatives) {
      if (!reasons.emplace_back(ForAll({alternative}))) return nullptr;
    }
    return reasons.size() == 1 ? reasons[0] : Call("and", std::move(reasons));
  }

  ExprPtr For(const Expr& term) {
    if (term.kind != Expr::kCall || term.args.empty()) return nullptr;
    if (const auto comparison = Comparison::Of(term)) return ForComparison(*comparison);
    if (term.name == "and") return ForAll(term.args);
    if (term.name == "or") return ForEach(term.args);
    const ExprPtr& subject = term.args[0];
    if (term.name == "not") return ForNegated(*subject);
    if (ColumnUnder(*subject) == nullptr) return nullptr;
    if (term.name == "isnull") return Bound(subject, kHasNoNulls);
    if (term.name == "isnotnull") return Bound(subject, kHasOnlyNulls);
    const auto rest = std::span(term.args).subspan(1);
    if (rest.empty() || !std::ranges::all_of(rest, IsValue)) return nullptr;
    if (term.name == "in" && rest.size() <= kMostCandidates) {
      Exprs equalities;
      for (const ExprPtr& value : rest) equalities.push_back(Call("=", {subject, value}));
      return ForEach(equalities);
    }
    const bool is_like = term.name == "like";
    if ((is_like || term.name == "startswith") && rest.size() == 1 &&
        subject->type->id() == arrow::Type::STRING) {
      const std::string_view text = rest[0]->value.BytesAt(0);
      return ForPrefix(subject, is_like ? text.substr(0, text.find_first_of("%_\\")) : text);
    }
    return nullptr;
  }

  ExprPtr ForComparison(const Comparison& comparison) {
    const auto& [name, subject, value] = comparison;
    const Expr& column = *ColumnUnder(*subject);
    Exprs reasons = {Bound(subject, kHasOnlyNulls)};
    if (name[0] != '>') {
      reasons.push_back(Call(name == "<" ? ">=" : ">", {Bound(subject, kLeast), value}));
    }
    if (name[0] != '<' && (!IsFloat(column) || without_nan_.contains(column.index))) {
      reasons.push_back(Call(name == ">" ? "<=" : "<", {Bound(subject, kGreatest), value}));
    }
    return AnyOf(reasons);
  }

  ExprPtr ForNegated(const Expr& term) {
    if (IsCall(term, "isnull")) return For(*Call("isnotnull", term.args));
    const auto comparison = Comparison::Of(term);
    if (!comparison) return nullptr;
    const auto& [name, subject, value] = *comparison;
    if (name != "=") {
      const std::string opposite = name[0] == '<' ? ">" : "<";
      return ForComparison({name.size() == 1 ? opposite + '=' : opposite, subject, value});
    }
    if (IsFloat(*subject)) return nullptr;
    return Call("and", {Call("=", {Bound(subject, kLeast), value}),
                        Call("=", {Bound(subject, kGreatest), value})});
  }

  ExprPtr ForPrefix(const ExprPtr& subject, std::string_view prefix) {
    if (prefix.empty() || prefix.back() == '\xFF') return nullptr;
    std::string beyond(prefix);
    ++beyond.back();
    return AnyOf({ForComparison({">=", subject, TextLiteral(prefix)}),
                  ForComparison({"<", subject, TextLiteral(beyond)})});
  }

  ExprPtr Bound(const ExprPtr& subject, BoundsColumn which) {
    const Expr& column = *ColumnUnder(*subject);
    const int place = std::ranges::find(columns_, column.index) - columns_.begin();
    if (place == columns_.size()) columns_.push_back(column.index);
    const int index = place * kBoundsColumns + which;
    if (which >= kHasNoNulls) return ColumnRef(index, arrow::boolean());
    return Rewrite(subject, [&](const ExprPtr& part) {
      return part->kind == Expr::kColumn ? ColumnRef(index, column.type) : nullptr;
    });
  }

  std::vector<int> columns_;
  std::set<int> without_nan_;  // Columns whose NaNs an enclosing AND rejects.
};

}  // namespace

RowTest ExclusionFor(const Exprs& terms) {
  Excluder excluder;
  const ExprPtr reason = excluder.ForAll(terms);
  if (!reason) return {};
  return {excluder.columns(),
          [reason](const Batch& bounds) { return RowsWhereTrue(*reason, bounds); }};
}

}  // namespace riffle
