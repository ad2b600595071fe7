// Calls of functions that are built in, defined in SQL or C++, or answered by the binder itself.

#include <ranges>

#include <arrow/type.h>

#include "columns/type_parser.h"
#include "expr/call.h"
#include "expr/lambda.h"
#include "plan/builders.h"
#include "sql/binder/queries.h"

namespace riffle::sql {
namespace {

using ast::Term;

/// Functions that call functions can double an expression at each step.
void CheckSize(const Expr& expr, int height, int& terms) {
  if (++terms > kLargestExpression || height > kTallestExpression) {
    Fail("written out, the function has more than {} terms or chains more than {} operators",
         kLargestExpression, kTallestExpression);
  }
  for (const ExprPtr& arg : expr.args) CheckSize(*arg, height + 1, terms);
}

bool HasModifiers(const Term& call) {
  return call.distinct || call.ignore_nulls || call.filter || !call.within_group.empty();
}

/// Fails if the name is unknown, and near that of a user's function.
void SuggestUserFunction(const Catalog& catalog, const std::string& name) {
  if (catalog.user_functions.empty() || IsBuiltIn(name)) return;
  const auto names = std::views::keys(catalog.user_functions);
  const std::string nearest = Suggest(name, {names.begin(), names.end()});
  if (nearest.ends_with('?')) Fail("unknown function \"{}\"{}", name, nearest);
}

}  // namespace

ExprPtr Block::BindCall(const Term& call) {
  // Where these may stand, they are known by now.
  if (call.over) Fail("a window function cannot stand in {}", clause.name);
  if (IsAggregate(call)) Fail("the aggregate {} cannot stand in {}", call.name, clause.name);
  if (IsWindowFunction(call.name)) Fail("{} needs OVER (...)", call.name);
  if (IsGeneratorFunction(call.name)) {
    Fail("{} gives rows, so it must be a whole item of a select list, or in FROM or LATERAL VIEW",
         call.name);
  }
  const auto& defined = context_.binding.catalog.functions;
  const auto function = defined.find(call.name);
  ExprPtr value;
  if (function != defined.end()) {
    RefuseInSavedView(context_.binding, "temporary function", call.name);
    if (function->second.table) Fail("{} gives a table, so it belongs in FROM", call.name);
    value = Inline(function->second,
                   MatchArguments(context_, function->second, UnsettledArguments(call.args)));
  } else if (const UserFunction* users = FindUserFunction(call.name)) {
    Exprs args = UnsettledArguments(call.args);
    value = users->resolve(std::move(args), users->is_deterministic ? nullptr : Random(nullptr));
  } else if (std::ranges::any_of(call.args,
                                 [](const auto& arg) { return arg->kind == Term::kLambda; })) {
    value = BindWithLambdas(call);
  } else {
    value = BindContextualCall(call);
  }
  if (HasModifiers(call)) {
    Fail("{} is no aggregate, so it takes no DISTINCT, FILTER, IGNORE NULLS or WITHIN GROUP",
         call.name);
  }
  return value;
}

const UserFunction* Block::FindUserFunction(const std::string& name) const {
  Catalog& catalog = context_.binding.catalog;
  const auto found = catalog.user_functions.find(name);
  if (found == catalog.user_functions.end()) return nullptr;
  catalog.used.insert(name);
  return &found->second;
}

ExprPtr Block::BindContextualCall(const Term& call) {
  const std::string& name = call.name;
  if (name == "grouping" || name == "grouping_id") return BindGrouping(call);
  Exprs args = UnsettledArguments(call.args);
  if (args.empty()) {
    const auto now = [&] {
      return Literal(BigintLiteral(context_.binding.catalog.now_micros)->value,
                     ParseType("timestamp"));
    };
    if (name == "current_timestamp" || name == "now") return now();
    if (name == "current_date" || name == "curdate") return Fold(CastTo(now(), arrow::date32()));
    if (name == "localtimestamp") return Fold(CastTo(now(), ParseType("timestamp_ntz")));
    if (name == "unix_timestamp") return Fold(Call(name, {now()}));
    if (name == "input_file_name") return InputFileName(context_.binding, table);
  }
  if ((name == "rand" || name == "random") && args.size() <= 1) {
    return Random(args.empty() ? nullptr : args[0]);
  }
  if (name == "arrays_zip" && args.size() == call.args.size()) {
    Exprs named;
    for (size_t i = 0; i < args.size(); ++i) {
      const Term& arg = *call.args[i];
      named.push_back(TextLiteral(arg.kind == Term::kName ? arg.names.back() : std::to_string(i)));
      named.push_back(args[i]);
    }
    return Call("named_arrays_zip", std::move(named));
  }
  SuggestUserFunction(context_.binding.catalog, name);
  return Call(name, std::move(args));
}

ExprPtr Block::BindGrouping(const Term& call) {
  if (!set_id_) Fail("{} needs ROLLUP, CUBE or GROUPING SETS, and stands after them", call.name);
  const Exprs args = UnsettledArguments(call.args);
  const auto same = [](const ExprPtr& a, const ExprPtr& b) { return Same(*a, *b); };
  Exprs keys = keys_;
  for (size_t key = 0; key < keys.size(); ++key) keys[key] = ColumnRef(key, keys[key]->type);
  Exprs named(args.size());
  std::ranges::transform(args, named.begin(), [&](const ExprPtr& arg) { return WithKeys(arg); });
  if (call.name == "grouping_id") {
    if (!args.empty() && !std::ranges::equal(named, keys, same)) {
      Fail("grouping_id takes all keys of GROUP BY in their order, or none");
    }
    return set_id_;
  }
  if (args.size() != 1 || named[0]->kind != Expr::kColumn || named[0]->index >= keys.size()) {
    Fail("grouping takes one key of GROUP BY");
  }
  const ExprPtr bits = Call("shiftright", {set_id_, IntLiteral(keys.size() - 1 - named[0]->index)});
  return CastTo(Call("&", {bits, BigintLiteral(1)}), arrow::int8());
}

ExprPtr Block::BindWithLambdas(const Term& call) {
  Exprs args;
  std::vector<Lambda> lambdas;
  for (const ast::TermPtr& arg : call.args) {
    if (arg->kind != Term::kLambda) {
      if (!lambdas.empty()) FailAt(arg->place, "lambdas come after a function's other arguments");
      args.push_back(Unsettled(*arg));
      continue;
    }
    lambdas.push_back({static_cast<int>(arg->names.size()), [&](const Exprs& parameters) {
                         Visibles names;
                         for (size_t i = 0; i < parameters.size(); ++i) {
                           names.push_back({"", arg->names[i], parameters[i]});
                         }
                         const Scope inner{context_.scope, context_.level, &names, this};
                         context_.scope = &inner;
                         ExprPtr body = Unsettled(*arg->args[0]);
                         context_.scope = inner.parent;
                         return body;
                       }});
  }
  return CallWithLambdas(call.name, std::move(args), lambdas);
}

ExprPtr Block::Inline(const ast::CreateFunction& function, const Visibles& arguments) {
  const Nesting nesting(context_.binding.query_depth, function.value->place);
  const Scope parameters{nullptr, context_.level, &arguments, this};
  const Scope* const caller = std::exchange(context_.scope, &parameters);
  const Clause callers_clause = std::exchange(clause, {"a function's body"});
  ExprPtr value = Unsettled(*function.value);
  clause = callers_clause;
  context_.scope = caller;
  int terms = 0;
  CheckSize(*value, 0, terms);
  return function.type ? CastTo(value, function.type) : value;
}

Visibles MatchArguments(const Context& context, const ast::CreateFunction& function, Exprs args) {
  const size_t given = args.size();
  for (size_t i = given; i < function.parameters.size() && function.parameters[i].fallback; ++i) {
    args.push_back(BindConstant(context, *function.parameters[i].fallback, "DEFAULT"));
  }
  if (args.size() != function.parameters.size()) {
    Fail("{} takes {} argument(s), not {}", function.name, function.parameters.size(), given);
  }
  context.binding.catalog.used.insert(function.name);
  Visibles arguments;
  for (size_t i = 0; i < args.size(); ++i) {
    const auto& [name, type, fallback] = function.parameters[i];
    arguments.push_back({function.name, name, CastTo(args[i], type)});
  }
  return arguments;
}

}  // namespace riffle::sql
