#include "plan/optimizer/terms.h"

#include <arrow/type.h>

#include "base/hash.h"
#include "expr/call.h"

namespace riffle::optimizer {
namespace {

uint64_t HashOf(const Expr& expr) {
  if (expr.kind == Expr::kLiteral) {
    return expr.value.IsNull(0) ? 0 : HashText(expr.value.BytesAt(0));
  }
  uint64_t hash = expr.index + expr.name.size();
  for (const ExprPtr& arg : expr.args) hash = Mix(hash + HashOf(*arg));
  return hash;
}

bool OnlyOverflows(const Expr& call) {
  if (call.name == "cast") {
    const TypePtr& from = call.args[0]->type;
    const TypePtr wider = TypeOf(*from).is_variable() ? nullptr : WiderType(from, call.type);
    return wider && wider->Equals(call.type);
  }
  if (call.name == "/" || call.name == "div" || call.name == "%") {
    const Expr& divisor = *call.args[1];
    return divisor.kind == Expr::kLiteral &&
           divisor.value.BytesAt(0).find_first_not_of('\0') != std::string_view::npos;
  }
  return call.name == "+" || call.name == "-" || call.name == "*" || call.name == "negative" ||
         call.name == "abs" || call.name == "round" || call.name == "date_add" ||
         call.name == "date_sub" || call.name == "add_months";
}

/// Whether the call itself can fail, whatever its arguments do.
bool FailsByItself(Expr call) {
  for (ExprPtr& arg : call.args) {
    if (arg->kind == Expr::kCall) arg = ColumnRef(0, arg->type);
  }
  return CanFail(call);
}

}  // namespace

void AddColumns(const Expr& expr, Ids& ids) {
  if (expr.kind == Expr::kColumn) ids.push_back(expr.index);
  for (const ExprPtr& arg : expr.args) AddColumns(*arg, ids);
}

IdSet IdsOf(const ExprPtr& expr) {
  Ids ids;
  AddColumns(*expr, ids);
  return SetOf(std::move(ids));
}

int CountParts(const Expr& expr) {
  int parts = 1;
  for (const ExprPtr& arg : expr.args) parts += CountParts(*arg);
  return parts;
}

ExprPtr ReplaceColumns(const ExprPtr& expr, const std::function<ExprPtr(Id)>& replace) {
  return Rewrite(expr, [&](const ExprPtr& part) {
    return part->kind == Expr::kColumn ? replace(part->index) : nullptr;
  });
}

ExprPtr ReplaceColumns(const ExprPtr& expr, const Ids& ids, const Exprs& values) {
  return ReplaceColumns(expr, [&](Id id) {
    const size_t place = PlaceOf(ids, id);
    return place < ids.size() ? values[place] : nullptr;
  });
}

bool Contains(const Exprs& exprs, const Expr& expr) {
  return std::ranges::any_of(exprs, [&](const ExprPtr& other) { return Same(*other, expr); });
}

Exprs WithoutRepeats(const Exprs& exprs) {
  if (exprs.size() < 2) return exprs;
  std::unordered_map<uint64_t, Exprs> seen;
  Exprs kept;
  for (const ExprPtr& expr : exprs) {
    Exprs& alike = seen[HashOf(*expr)];
    if (Contains(alike, *expr)) continue;
    alike.push_back(expr);
    kept.push_back(expr);
  }
  return kept;
}

bool IsNullLiteral(const Expr& expr) { return expr.kind == Expr::kLiteral && expr.value.IsNull(0); }

bool IsBoolLiteral(const Expr& expr, bool value) {
  return expr.kind == Expr::kLiteral && !expr.value.IsNull(0) &&
         (expr.value.BytesAt(0)[0] != 0) == value;
}

bool IsEquality(const Expr& term) { return IsCall(term, "=") || IsCall(term, "<=>"); }

bool IsComparison(const Expr& term) {
  return IsEquality(term) || IsCall(term, "<") || IsCall(term, "<=") || IsCall(term, ">") ||
         IsCall(term, ">=");
}

bool EquatesColumns(const Expr& term) {
  return IsEquality(term) && term.args[0]->kind == Expr::kColumn &&
         term.args[1]->kind == Expr::kColumn && term.args[0]->type->Equals(term.args[1]->type);
}

std::optional<BySide<ExprPtr>> AsKey(const ExprPtr& term, const IdSet& left, const IdSet& right) {
  if (!IsEquality(*term)) return std::nullopt;
  const BySide<IdSet> ids = {IdsOf(term->args[0]), IdsOf(term->args[1])};
  if (ids[kLeft].empty() || ids[kRight].empty()) return std::nullopt;
  for (const Side first : kSides) {
    if (Within(ids[first], left) && Within(ids[Other(first)], right)) {
      return BySide<ExprPtr>{term->args[first], term->args[Other(first)]};
    }
  }
  return std::nullopt;
}

bool NeedsGuard(const Expr& expr) {
  if (expr.kind != Expr::kCall) return false;
  return std::ranges::any_of(expr.args, [](const ExprPtr& arg) { return NeedsGuard(*arg); }) ||
         (FailsByItself(expr) && !OnlyOverflows(expr));
}

IdSet StrictColumns(const Expr& expr) {
  if (expr.kind == Expr::kColumn) return {expr.index};
  if (IsCall(expr, "in")) return StrictColumns(*expr.args[0]);
  IdSet strict;
  if (expr.kind == Expr::kCall && PropagatesNull(expr)) {
    for (const ExprPtr& arg : expr.args) strict = Plus(strict, StrictColumns(*arg));
  }
  return strict;
}

IdSet RejectedNulls(const Expr& term) {
  if (IsCall(term, "isnotnull")) return StrictColumns(*term.args[0]);
  if (!IsCall(term, "and") && !IsCall(term, "or")) return StrictColumns(term);
  IdSet rejected = RejectedNulls(*term.args[0]);
  for (size_t i = 1; i < term.args.size(); ++i) {
    const IdSet more = RejectedNulls(*term.args[i]);
    rejected = term.name == "and" ? Plus(rejected, more) : Common(more, rejected);
  }
  return rejected;
}

}  // namespace riffle::optimizer
