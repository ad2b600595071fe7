#include "sql/binder/block.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "base/hash.h"
#include "expr/call.h"
#include "plan/builders.h"

namespace riffle::sql {

using ast::Term;

Block::Block(const Context& outer, Table from)
    : table(std::move(from)),
      scope_{outer.scope, outer.level, &table.columns, this},
      context_(outer.Within(&scope_)) {}

ExprPtr Block::Bind(const Term& term) {
  return At(term.place, [&] { return Settle(Unsettled(term)); });
}

Exprs Block::Bind(const ast::Terms& terms) {
  Exprs values(terms.size());
  std::ranges::transform(terms, values.begin(), [&](const auto& term) { return Bind(*term); });
  return values;
}

ExprPtr Block::BindOnce(const Term& term) {
  ExprPtr value = Bind(term);
  Know(term, value);
  return value;
}

ExprPtr Block::BindCondition(const Term& term) {
  const ExprPtr value = Bind(term);
  if (value->type->id() != arrow::Type::BOOL && value->type->id() != arrow::Type::NA) {
    FailAt(term.place, "{} needs a BOOLEAN, not {}", clause.name, SqlName(*value->type));
  }
  return CastTo(value, arrow::boolean());
}

Exprs Block::BindArguments(const Term& call) {
  Exprs args = UnsettledArguments(call.args);
  for (ExprPtr& arg : args) arg = At(call.place, [&] { return Settle(arg); });
  return args;
}

AggregateCall Block::BindAggregateCall(const Term& call) {
  AggregateCall bound{
      .name = call.name, .distinct = call.distinct, .ignore_nulls = call.ignore_nulls};
  if (const UserFunction* users = FindUserFunction(call.name)) bound.function = users->aggregate;
  const bool counts_rows = call.name == "count" && !call.distinct && call.args.size() == 1 &&
                           call.args[0]->kind == Term::kStar && call.args[0]->names.empty();
  if (call.name == "count" && call.args.empty()) {
    FailAt(call.place, "count needs an argument, or *");
  }
  if (!counts_rows) bound.args = BindArguments(call);
  if (call.filter) bound.filter = BindCondition(*call.filter);
  for (const auto& [key, descending, nulls_first] : call.within_group) {
    bound.within_group.push_back({Bind(*key), descending, nulls_first});
  }
  return bound;
}

bool Block::NamesAggregate(const std::string& name) const {
  const UserFunction* const users = FindUserFunction(name);
  return users != nullptr ? users->aggregate != nullptr : IsAggregateFunction(name);
}

void Block::Group(PlanPtr grouped, const Exprs& keys, ExprPtr set_id) {
  table.plan = std::move(grouped);
  for (Visible& column : table.columns) column.value = Shifted(column.value, kUngrouped);
  for (auto& [term, value] : known_) value = Shifted(value, kUngrouped);
  for (const ExprPtr& key : keys) keys_.push_back(Shifted(key, kUngrouped));
  is_grouped_ = true;
  set_id_ = std::move(set_id);
}

std::vector<int> Block::Keep(const Exprs& values) {
  Exprs columns = AllColumns(*table.plan);
  const size_t old_count = columns.size();
  std::vector<int> places;
  places.reserve(values.size());
  for (const ExprPtr& value : values) places.push_back(FindOrAdd(columns, value));
  if (columns.size() > old_count) table.plan = PlanProject(table.plan, std::move(columns));
  return places;
}

Exprs Block::Extend(const PlanPtr& wider) {
  Exprs added = AllColumns(*wider);
  added.erase(added.begin(), added.begin() + table.plan->schema->num_fields());
  table.plan = wider;
  return added;
}

void Block::Filter(const ExprPtr& condition) { table.plan = PlanFilter(table.plan, condition); }

ExprPtr Block::Random(const ExprPtr& seed) {
  Catalog& catalog = context_.binding.catalog;
  if (seed && !IsConstant(*seed)) Fail("the seed must be a constant");
  if (table.plan->As<NumberRowsNode>() == nullptr) Extend(PlanNumberRows(table.plan));
  const ExprPtr chosen =
      seed ? Fold(Call("coalesce", {CastTo(seed, arrow::int64()), BigintLiteral(0)}))
           : BigintLiteral(static_cast<int64_t>(RandomWord(catalog.seed, catalog.random_calls++)));
  return Call("random_at", {chosen, AllColumns(*table.plan).back()});
}

ExprPtr BindConstant(const Context& context, const Term& term, const char* what) {
  if (term.kind == Term::kLiteral) return term.value;
  Block block(context, {PlanOneRow()});
  block.clause.name = what;
  const ExprPtr value = block.Bind(term);
  if (!IsConstant(*value)) FailAt(term.place, "{} needs a constant", what);
  return At(term.place, [&] { return Fold(value); });
}

int64_t BindInteger(const Context& context, const Term& term, const char* what) {
  const ExprPtr value = BindConstant(context, term, what);
  if (value->value.IsNull(0) || !arrow::is_integer(value->type->id())) {
    FailAt(term.place, "{} needs a whole number", what);
  }
  return *Fold(CastTo(value, arrow::int64()))->value.as<int64_t>();
}

void Collect(const Term& term, const std::function<bool(const Term&)>& matches,
             std::vector<const Term*>& found) {
  if (matches(term)) return found.push_back(&term);
  for (const ast::TermPtr& arg : term.args) Collect(*arg, matches, found);
  if (term.filter) Collect(*term.filter, matches, found);
  for (const ast::Order& order : term.within_group) Collect(*order.key, matches, found);
  if (!term.over) return;
  for (const ast::TermPtr& key : term.over->partition) Collect(*key, matches, found);
  for (const ast::Order& order : term.over->order) Collect(*order.key, matches, found);
}

bool Contains(const Term& term, const std::function<bool(const Term&)>& matches) {
  std::vector<const Term*> found;
  Collect(term, matches, found);
  return !found.empty();
}

}  // namespace riffle::sql
