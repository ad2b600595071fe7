// Operators, rows, parameters and subqueries.

#include <arrow/type.h>
#include <re2/re2.h>

#include "expr/call.h"
#include "plan/builders.h"
#include "sql/binder/block.h"
#include "sql/binder/queries.h"

namespace riffle::sql {
namespace {

using ast::Term;

bool IsComparison(const Term& term) {
  static const std::set<std::string> kNames = {"=", "<", "<=", ">", ">=", "<=>", "in", "between"};
  return kNames.contains(term.name);
}

const std::string& ParameterText(const Catalog& catalog, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& [known, text] : catalog.parameters) {
    if (known == name) return text;
    names.push_back(known);
  }
  Fail("the parameter :{0} has no value{1}", name,
       names.empty() ? fmt::format("; pass --param {}=VALUE", name) : Suggest(name, names));
}

/// A number only if it would be written the same way again: 007 and 1e3 stay text.
ExprPtr ParameterValue(const std::string& text) {
  static const RE2 kPlainNumber(R"(0|-?[1-9]\d{0,18}|-?(0|[1-9]\d{0,18})\.\d{1,19})");
  return RE2::FullMatch(text, kPlainNumber) ? NumberLiteral(text) : TextLiteral(text);
}

ExprPtr SimpleCase(Exprs args) {
  const ExprPtr subject = args[0];
  args.erase(args.begin());
  for (size_t i = 0; i + 1 < args.size(); i += 2) args[i] = Call("=", {subject, args[i]});
  return Call("case", std::move(args));
}

std::string MemberName(const Term& item, size_t position) {
  const bool is_member = item.kind == Term::kOperator && item.name == ".";
  if (is_member) return std::string(item.args[1]->value->value.BytesAt(0));
  const bool has_name = item.kind == Term::kName || item.kind == Term::kAlias;
  return has_name ? item.names.back() : fmt::format("col{}", position + 1);
}

}  // namespace

ExprPtr Block::Unsettled(const Term& term) {
  if (const auto known = known_.find(&term); known != known_.end()) return known->second;
  const Nesting nesting(context_.binding.term_depth, term.place, 2 * kTallestExpression);
  return At(term.place, [&] { return BindForm(term); });
}

Exprs Block::UnsettledArguments(const ast::Terms& args) {
  Exprs values;
  for (const ast::TermPtr& arg : args) {
    if (arg->kind != Term::kStar) {
      values.push_back(Unsettled(*arg));
      continue;
    }
    for (const Visible& column : ExpandStar(*arg)) values.push_back(column.value);
  }
  return values;
}

ExprPtr Block::BindForm(const Term& term) {
  switch (term.kind) {
    case Term::kLiteral:
      return term.value;
    case Term::kParameter:
      RefuseInSavedView(context_.binding, "parameter", term.name);
      return ParameterValue(ParameterText(context_.binding.catalog, term.name));
    case Term::kName:
      return BindName(term);
    case Term::kOperator:
    case Term::kBetween:
    case Term::kSimpleCase:
      return BindOperator(term);
    case Term::kRow:
      return BindRow(term, /*by_position=*/false);
    case Term::kAlias:
      return Unsettled(*term.args[0]);
    case Term::kCall:
      return BindCall(term);
    case Term::kCast:
      return CastTo(Unsettled(*term.args[0]), term.type,
                    term.name == "cast" ? CastMode::kAnsi : CastMode::kTry);
    case Term::kStar:
      Fail("* can stand only in a select list or among a function's arguments");
    case Term::kLambda:
      Fail("a lambda can be only an argument of a function such as transform");
    default:
      return BindSubquery(term);
  }
}

ExprPtr Block::BindOperator(const Term& term) {
  const bool compares = IsComparison(term);
  const bool compares_rows = compares && std::ranges::all_of(term.args, [](const auto& arg) {
                               return arg->kind == Term::kRow;
                             });
  Exprs args;
  args.reserve(term.args.size());
  for (const ast::TermPtr& arg : term.args) {
    args.push_back(compares_rows ? BindRow(*arg, /*by_position=*/true) : Unsettled(*arg));
  }
  // A parameter that is compared with text is text, even if it looks like a number.
  const auto is_text = [](const ExprPtr& arg) {
    return TypeOf(*arg->type).kind == ColumnType::kText;
  };
  if (compares && std::ranges::any_of(args, is_text)) {
    for (size_t i = 0; i < args.size(); ++i) {
      if (term.args[i]->kind != Term::kParameter) continue;
      args[i] = TextLiteral(ParameterText(context_.binding.catalog, term.args[i]->name));
    }
  }
  if (term.kind == Term::kSimpleCase) return SimpleCase(std::move(args));
  if (term.kind == Term::kOperator) return Call(term.name, std::move(args));
  return Call("and", {Call(">=", {args[0], args[1]}), Call("<=", {args[0], args[2]})});
}

ExprPtr Block::BindRow(const Term& term, bool by_position) {
  Exprs args;
  const auto add = [&](const std::string& name, const ExprPtr& value) {
    const ExprPtr label =
        TextLiteral(by_position ? fmt::format("col{}", args.size() / 2 + 1) : name);
    args.insert(args.end(), {label, value});
  };
  for (const ast::TermPtr& item : term.args) {
    if (item->kind != Term::kStar) {
      add(MemberName(*item, args.size() / 2), Unsettled(*item));
      continue;
    }
    for (const Visible& column : ExpandStar(*item)) add(column.name, column.value);
  }
  return Call("named_struct", std::move(args));
}

ExprPtr Block::BindSubquery(const Term& term) {
  Exprs needles = Bind(term.args);
  PlanPtr subquery = BindQuery(context_.InSubquery(), *term.query);
  Exprs columns = AllColumns(*subquery);
  if (term.kind == Term::kScalarQuery && columns.size() != 1) {
    Fail("a subquery that stands for a value must have one column, not {}", columns.size());
  }
  if (term.kind == Term::kInQuery) {
    if (needles.size() != columns.size()) {
      Fail("IN has {} value(s) on its left, but its subquery has {} column(s)", needles.size(),
           columns.size());
    }
    for (size_t i = 0; i < needles.size(); ++i) {
      RefuseLambdaParameters(needles[i]);
      const TypePtr type = WiderType(needles[i]->type, columns[i]->type);
      if (!type || !IsOrderable(*type)) {
        Fail("IN cannot compare {} with {}", SqlName(*needles[i]->type),
             SqlName(*columns[i]->type));
      }
      needles[i] = CastTo(needles[i], type);
      columns[i] = CastTo(columns[i], type);
    }
    subquery = PlanProject(subquery, std::move(columns));
  }
  const SubqueryNode::Kind kind = term.kind == Term::kInQuery  ? SubqueryNode::kIn
                                  : term.kind == Term::kExists ? SubqueryNode::kExists
                                                               : SubqueryNode::kScalar;
  return Extend(PlanSubquery({table.plan, subquery, kind, std::move(needles)}))[0];
}

}  // namespace riffle::sql
