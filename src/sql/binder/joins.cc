#include <arrow/type.h>

#include "expr/call.h"
#include "plan/builders.h"
#include "sql/binder/queries.h"

namespace riffle::sql {
namespace {

using ast::Term;

bool IsInner(JoinType type) { return type == JoinType::kInner || type == JoinType::kCross; }

bool IsSubquery(const Term& term) { return term.query != nullptr; }

PlanPtr Joined(const BySide<Table>& sides, JoinType type, const ExprPtr& condition) {
  if (IsInner(type)) type = condition ? JoinType::kInner : JoinType::kCross;
  JoinSpec spec =
      JoinSpec::On({sides[kLeft].plan->schema, sides[kRight].plan->schema}, type, condition);
  for (const Side side : kSides) {
    const std::optional<JoinStrategy> hint = sides[side].hint;
    if (!hint || (spec.hinted_side && hint != JoinStrategy::kBroadcast)) continue;
    spec.strategy = *hint;
    if (hint == JoinStrategy::kBroadcast) spec.hinted_side = side;
  }
  return PlanJoin({sides[kLeft].plan, sides[kRight].plan}, std::move(spec));
}

Visibles Shifted(Visibles columns, const Plan& before) {
  for (Visible& column : columns) {
    column.value = sql::Shifted(column.value, before.schema->num_fields());
  }
  return columns;
}

Visibles Both(Visibles left, const Visibles& right) {
  left.append_range(right);
  return left;
}

Table Paired(const BySide<Table>& sides) {
  return {Joined(sides, JoinType::kCross, nullptr),
          Both(sides[kLeft].columns, Shifted(sides[kRight].columns, *sides[kLeft].plan))};
}

ast::Names CommonNames(const BySide<Visibles>& sides) {
  ast::Names names;
  const Visibles right = ColumnsOfTable(sides[kRight], {});
  for (const Visible& column : ColumnsOfTable(sides[kLeft], {})) {
    if (Find(right, {column.name}).column != nullptr) names.push_back(column.name);
  }
  return names;
}

/// USING and NATURAL: each key comes first and once. The sides' own stay, behind their tables'
/// names.
Table JoinByNames(const BySide<Table>& sides, const ast::Join& join) {
  BySide<Visibles> columns = {sides[kLeft].columns,
                              Shifted(sides[kRight].columns, *sides[kLeft].plan)};
  const bool has_right = JoinRules::Of(join.type).pairs;
  Exprs equalities;
  Visibles keys;
  for (const std::string& name : join.natural ? CommonNames(columns) : join.using_columns) {
    BySide<Visible> key;
    for (const Side side : kSides) {
      const Visible* found = Find(columns[side], {name}).column;
      if (found == nullptr) {
        std::vector<std::string> names;
        for (const Visible& column : ColumnsOfTable(columns[side], {})) {
          names.push_back(column.name);
        }
        Fail("the {} side of the join has no column \"{}\"{}", kSideNames[side], name,
             Suggest(name, names));
      }
      key[side] = *found;
      key[side].hidden = true;
      columns[side].erase(columns[side].begin() + (found - columns[side].data()));
    }
    const Exprs values = {key[kLeft].value, key[kRight].value};
    equalities.push_back(Call("=", values));
    const Side named = join.type == JoinType::kRight ? kRight : kLeft;
    keys.push_back({"", key[named].name,
                    join.type == JoinType::kFull ? Call("coalesce", values) : values[named]});
    keys.push_back(key[kLeft]);
    if (has_right) keys.push_back(key[kRight]);
  }
  return {Joined(sides, join.type, Conjunction(equalities)),
          Both(Both(keys, columns[kLeft]), has_right ? columns[kRight] : Visibles{})};
}

/// Gives a subquery of an outer join's condition to the one side that it needs.
std::pair<Side, ExprPtr> BindOnOneSide(const Context& context, BySide<Table>& sides,
                                       const Term& subquery) {
  Block both(context, Paired(sides));
  both.Bind(subquery);  // Reports any other mistake.
  for (const Side side : {kRight, kLeft}) {
    // No subquery may use a lambda's parameter, so the other side's names pose as such.
    Visibles other = sides[Other(side)].columns;
    for (Visible& column : other) {
      column.value = std::make_shared<Expr>(Expr::kParameter, column.value->type);
    }
    const Scope barred{context.scope, context.level, &other};
    Block block(context.Within(&barred), sides[side]);
    try {
      ExprPtr value = block.Bind(subquery);
      sides[side] = block.table;
      return {side, std::move(value)};
    } catch (const PlacedError&) {
      continue;
    }
  }
  FailAt(subquery.place,
         "in the condition of an outer, semi or anti join, a subquery can use only one side");
}

Table JoinOn(const Context& context, BySide<Table> sides, const ast::Join& join) {
  std::vector<const Term*> subqueries;
  if (join.on && !IsInner(join.type)) Collect(*join.on, IsSubquery, subqueries);
  std::vector<std::pair<Side, ExprPtr>> values;
  values.reserve(subqueries.size());
  for (const Term* subquery : subqueries) {
    values.push_back(BindOnOneSide(context, sides, *subquery));
  }

  const Plan& left = *sides[kLeft].plan;
  Block block(context, Paired(sides));
  const PlanPtr pairs = block.table.plan;
  for (size_t i = 0; i < values.size(); ++i) {
    const auto& [side, value] = values[i];
    block.Know(*subqueries[i], sql::Shifted(value, side == kLeft ? 0 : left.schema->num_fields()));
  }
  block.clause.name = "ON";
  const ExprPtr condition = join.on ? block.BindCondition(*join.on) : nullptr;
  if (block.table.plan == pairs) {
    return {Joined(sides, join.type, condition),
            JoinRules::Of(join.type).pairs ? block.table.columns : sides[kLeft].columns};
  }
  if (!IsInner(join.type)) {
    FailAt(join.on->place,
           "only an inner join's condition can have rand() or a function with a subquery");
  }
  block.Filter(condition);
  return std::move(block.table);
}

Table JoinLaterally(const Context& context, const ast::Join& join, const JoinHints& hints) {
  if (join.natural || !join.using_columns.empty() ||
      (!IsInner(join.type) && join.type != JoinType::kLeft)) {
    Fail("a LATERAL join is an inner, cross or left one, without USING");
  }
  Block block(context, BindRelation(context, *join.left, hints));
  block.clause.name = "ON";
  const auto* function = std::get_if<ast::FunctionTable>(&join.right->form);
  Visibles added;
  if (function != nullptr && IsGeneratorFunction(function->call->name) && IsInner(join.type)) {
    added = Explode(block, *function->call, /*outer=*/false);
    Rename(added, join.right->alias, join.right->column_aliases);
  } else {
    const Context inside = block.context().InSubquery();
    Block right(inside, BindRelation(inside, *join.right, hints));
    right.clause.name = "ON";
    if (join.on && !IsInner(join.type)) right.Filter(right.BindCondition(*join.on));
    Exprs values;
    for (const Visible& column : right.table.columns) values.push_back(column.value);
    values = block.Extend(
        PlanSubquery({block.table.plan, PlanProject(right.table.plan, values),
                      IsInner(join.type) ? SubqueryNode::kLateral : SubqueryNode::kOuterLateral}));
    added = right.table.columns;
    for (size_t i = 0; i < added.size(); ++i) added[i].value = values[i];
  }
  std::ranges::move(added, std::back_inserter(block.table.columns));
  if (join.on && IsInner(join.type)) block.Filter(block.BindCondition(*join.on));
  return std::move(block.table);
}

}  // namespace

Table BindJoin(const Context& context, const ast::Join& join, const JoinHints& hints) {
  if (join.on) context.binding.conditions.push_back(join.on);
  NoteName(context.binding, join.using_columns);
  if (join.lateral) return JoinLaterally(context, join, hints);
  const BySide<Table> sides = {BindRelation(context, *join.left, hints),
                               BindRelation(context, *join.right, hints)};
  if (join.natural || !join.using_columns.empty()) return JoinByNames(sides, join);
  return JoinOn(context, sides, join);
}

}  // namespace riffle::sql
