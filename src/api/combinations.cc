// The steps that take two DataFrames.

#include <arrow/type.h>

#include "api/column_terms.h"
#include "api/frame_binding.h"
#include "plan/builders.h"
#include "plan/verb_plans.h"
#include "sql/parser/grammar.h"

namespace riffle::api {
namespace {

namespace ast = sql::ast;
using sql::Table;

JoinType JoinTypeOf(const std::string& how) {
  static const std::map<std::string, std::string> kOtherSpellings = {
      {"outer", "full"},       {"fullouter", "full"}, {"leftouter", "left"},
      {"rightouter", "right"}, {"leftsemi", "semi"},  {"leftanti", "anti"}};
  std::string name = sql::Lower(how);
  std::erase(name, '_');
  if (kOtherSpellings.contains(name)) name = kOtherSpellings.at(name);
  const auto* found = std::ranges::find(kJoinTypeNames, name);
  if (found == kJoinTypeNames.end()) {
    Fail<UsageError>("there is no join type \"{}\"{}", how,
                     Suggest(how, {kJoinTypeNames.begin(), kJoinTypeNames.end()}));
  }
  return static_cast<JoinType>(found - kJoinTypeNames.begin());
}

/// `join` lacks its sides.
DataFrame Joined(const DataFrame& left, const DataFrame& right, const ast::Join& join) {
  return Then({left, right}, [join](SessionState& session, const std::vector<Frame>& inputs) {
    const ast::Terms terms = join.on ? ast::Terms{join.on} : ast::Terms{};
    const std::vector<ast::RelationPtr> sides = RelationsOf(inputs, terms);
    ast::Join whole = join;
    whole.left = sides[kLeft];
    whole.right = sides[kRight];
    return BindTerms(session, terms, [&](const sql::Context& context) {
      return sql::BindJoin(context, whole, {});
    });
  });
}

/// A union of unions is one, so that a loop can add any number of tables.
Table Union(const BySide<PlanPtr>& sides, std::vector<Exprs> columns,
            const std::vector<std::string>& names) {
  sql::Unify(columns, "the union");
  std::vector<PlanPtr> inputs;
  for (const Side side : kSides) {
    const PlanPtr projected = PlanProject(sides[side], columns[side], names);
    const auto* inner = sides[side]->As<UnionNode>();
    const bool is_unchanged =
        std::ranges::equal(columns[side], AllColumns(*sides[side]),
                           [](const ExprPtr& a, const ExprPtr& b) { return Same(*a, *b); });
    if (inner != nullptr && is_unchanged && names == sides[side]->schema->field_names()) {
      inputs.append_range(inner->inputs);
    } else {
      inputs.push_back(projected);
    }
  }
  return Table::Of(PlanUnion(std::move(inputs)));
}

DataFrame Compared(const DataFrame& left, const DataFrame& right, ast::SetOperation::Kind kind,
                   bool all) {
  const auto step = [=](SessionState& session, const std::vector<Frame>& inputs) {
    ast::SetOperation operation{kind, all};
    std::ranges::transform(RelationsOf(inputs, {}), std::back_inserter(operation.inputs),
                           sql::SelectAllOf);
    return BindTerms(session, {}, [&](const sql::Context& context) {
      return Table::Of(sql::BindSetOperation(context, operation));
    });
  };
  return Then({left, right}, step, Descent::kByPlace);
}

}  // namespace

DataFrame DataFrame::join(const DataFrame& right, const Strings& names,
                          const std::string& how) const {
  if (names.empty()) Fail<UsageError>("a join needs columns or a condition; or call crossJoin");
  return Joined(*this, right, {.type = JoinTypeOf(how), .using_columns = names});
}

DataFrame DataFrame::join(const DataFrame& right, const Column& condition,
                          const std::string& how) const {
  return Joined(*this, right, {.type = JoinTypeOf(how), .on = TermOf(condition)});
}

DataFrame DataFrame::crossJoin(const DataFrame& right) const {
  return Joined(*this, right, {.type = JoinType::kCross});
}

DataFrame DataFrame::joinByNames(const DataFrame& right, const JoinOptions& options) const {
  return Then({*this, right}, [options](SessionState& /*session*/, const auto& inputs) {
    return Table::Of(PlanJoin(RowsOf(inputs[kLeft]), RowsOf(inputs[kRight]), options));
  });
}

DataFrame DataFrame::unionAll(const DataFrame& other) const {
  const auto step = [](SessionState& /*session*/, const std::vector<Frame>& inputs) {
    const BySide<PlanPtr> sides = {RowsOf(inputs[kLeft]), RowsOf(inputs[kRight])};
    return Union(sides, {AllColumns(*sides[kLeft]), AllColumns(*sides[kRight])},
                 sides[kLeft]->schema->field_names());
  };
  return Then({*this, other}, step, Descent::kByPlace);
}

DataFrame DataFrame::unionByName(const DataFrame& other, bool allows_missing_columns) const {
  const auto step = [=](SessionState& /*session*/, const std::vector<Frame>& inputs) {
    const BySide<Table> sides = {Table::Of(RowsOf(inputs[kLeft])),
                                 Table::Of(RowsOf(inputs[kRight]))};
    std::vector<std::string> names = sides[kLeft].plan->schema->field_names();
    for (const sql::Visible& column : sides[kRight].columns) {
      if (!sql::Find(sides[kLeft].columns, {column.name}).column) names.push_back(column.name);
    }
    std::vector<Exprs> columns(kSides.size());
    for (const Side side : kSides) {
      for (const std::string& name : names) {
        const sql::Visible* found = sql::Find(sides[side].columns, {name}).column;
        if (found == nullptr && !allows_missing_columns) {
          Fail("the {} side of the union has no column \"{}\"", kSideNames[side], name);
        }
        columns[side].push_back(found != nullptr ? found->value : NullLiteral(arrow::null()));
      }
    }
    return Union({sides[kLeft].plan, sides[kRight].plan}, std::move(columns), names);
  };
  return Then({*this, other}, step, Descent::kByPlace);
}

DataFrame DataFrame::intersect(const DataFrame& other) const {
  return Compared(*this, other, ast::SetOperation::kIntersect, /*all=*/false);
}

DataFrame DataFrame::intersectAll(const DataFrame& other) const {
  return Compared(*this, other, ast::SetOperation::kIntersect, /*all=*/true);
}

DataFrame DataFrame::except(const DataFrame& other) const {
  return Compared(*this, other, ast::SetOperation::kExcept, /*all=*/false);
}

DataFrame DataFrame::exceptAll(const DataFrame& other) const {
  return Compared(*this, other, ast::SetOperation::kExcept, /*all=*/true);
}

}  // namespace riffle::api
