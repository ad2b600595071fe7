#include "plan/optimizer/simplify.h"

#include <map>

#include <arrow/type.h>

#include "expr/call.h"
#include "expr/kernel.h"
#include "plan/builders.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

bool IsLogic(const Expr& expr) { return IsCall(expr, "and") || IsCall(expr, "or"); }

ExprPtr WithArgs(const ExprPtr& call, Exprs args) {
  if (args == call->args) return call;
  auto copy = std::make_shared<Expr>(*call);
  copy->args = std::move(args);
  return copy;
}

ExprPtr Logic(const std::string& name, const Exprs& args);

/// (a AND b) OR (a AND c) is a AND (b OR c), in which `a` can be a join's key.
ExprPtr FactorOut(const Exprs& branches) {
  Exprs common = Conjuncts(branches[0]);
  std::erase_if(common, [](const ExprPtr& term) { return NeedsGuard(*term); });
  for (size_t i = 1; i < branches.size() && !common.empty(); ++i) {
    const Exprs terms = Conjuncts(branches[i]);
    std::erase_if(common, [&](const ExprPtr& term) { return !Contains(terms, *term); });
  }
  if (common.empty()) return Call("or", branches);
  Exprs rests;
  for (const ExprPtr& branch : branches) {
    Exprs terms = Conjuncts(branch);
    std::erase_if(terms, [&](const ExprPtr& term) { return Contains(common, *term); });
    rests.push_back(Logic("and", terms));
  }
  common.push_back(Logic("or", rests));
  return Logic("and", common);
}

/// The AND or OR of simplified arguments.
ExprPtr Logic(const std::string& name, const Exprs& args) {
  const bool decisive = name == "or";
  Exprs kept;
  for (const ExprPtr& arg : args) {
    if (IsBoolLiteral(*arg, decisive)) return arg;
    if (IsCall(*arg, name)) {
      kept.append_range(arg->args);
    } else if (!IsBoolLiteral(*arg, !decisive)) {
      kept.push_back(arg);
    }
  }
  kept = WithoutRepeats(kept);
  if (kept.size() < 2) return kept.empty() ? BoolLiteral(!decisive) : kept[0];
  return decisive ? FactorOut(kept) : Call(name, std::move(kept));
}

ExprPtr Negate(const ExprPtr& value) {
  // These hold for NaN too, which has a place in the order.
  static const std::map<std::string, std::string> kOpposites = {{"<", ">="},
                                                                {"<=", ">"},
                                                                {">", "<="},
                                                                {">=", "<"},
                                                                {"and", "or"},
                                                                {"or", "and"},
                                                                {"isnull", "isnotnull"},
                                                                {"isnotnull", "isnull"}};
  if (value->kind == Expr::kLiteral) {
    return IsNullLiteral(*value) ? value : BoolLiteral(IsBoolLiteral(*value, false));
  }
  if (IsCall(*value, "not")) return value->args[0];
  const auto opposite = kOpposites.find(value->name);
  if (opposite == kOpposites.end()) return Call("not", {value});
  if (!IsLogic(*value)) return Call(opposite->second, value->args);
  Exprs args = value->args;
  for (ExprPtr& arg : args) arg = Negate(arg);
  return Logic(opposite->second, args);
}

ExprPtr SimplifyCase(const ExprPtr& expr) {
  Exprs args;
  size_t next = 0;
  for (; next + 1 < expr->args.size(); next += 2) {
    const ExprPtr condition = Simplify(expr->args[next]);
    if (IsBoolLiteral(*condition, true)) {
      ++next;
      break;
    }
    if (condition->kind == Expr::kLiteral) continue;
    args.push_back(condition);
    args.push_back(Simplify(expr->args[next + 1]));
  }
  if (next < expr->args.size()) args.push_back(Simplify(expr->args[next]));
  if (args.size() < 2) return args.empty() ? NullLiteral(expr->type) : args[0];
  if (args.size() == expr->args.size()) return WithArgs(expr, std::move(args));
  return CastTo(Call("case", std::move(args)), expr->type);
}

ExprPtr NullAsFalse(const ExprPtr& condition) {
  if (IsNullLiteral(*condition)) return BoolLiteral(false);
  if (!IsLogic(*condition)) return condition;
  Exprs args = condition->args;
  for (ExprPtr& arg : args) arg = NullAsFalse(arg);
  return args == condition->args ? condition : Logic(condition->name, args);
}

}  // namespace

ExprPtr Simplify(const ExprPtr& expr) {
  if (expr->kind != Expr::kCall) return expr;
  if (expr->name == "case") return SimplifyCase(expr);
  Exprs args = expr->args;
  for (ExprPtr& arg : args) arg = Simplify(arg);
  if (IsLogic(*expr)) return Logic(expr->name, args);
  if (expr->name == "not") return Negate(args[0]);

  ExprPtr call = WithArgs(expr, std::move(args));
  if (IsConstant(*call)) return FoldedIfPossible(call);
  const bool is_null =
      std::ranges::any_of(call->args, [](const ExprPtr& arg) { return IsNullLiteral(*arg); });
  return is_null && PropagatesNull(*call) ? NullLiteral(call->type) : call;
}

Exprs TermsOf(const ExprPtr& condition) {
  if (!condition) return {};
  const ExprPtr simple = NullAsFalse(Simplify(condition));
  return IsBoolLiteral(*simple, true) ? Exprs{} : Conjuncts(simple);
}

}  // namespace riffle::optimizer
