// The steps that take one DataFrame and keep its rows apart.

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "api/column_terms.h"
#include "api/frame_binding.h"
#include "expr/call.h"
#include "plan/builders.h"
#include "plan/verb_plans.h"

namespace riffle::api {
namespace {

namespace ast = sql::ast;
using ast::Term;
using sql::Table;
using sql::Visible;

/// A step that needs nothing but its input's table, which it changes.
DataFrame Changed(const DataFrame& input, const std::function<void(Table&)>& change) {
  return Then({input}, [change](SessionState& /*session*/, const std::vector<Frame>& inputs) {
    Table table = inputs[0].table;
    change(table);
    return table;
  });
}

/// A step of the verbs, which go by the names of a plan.
DataFrame ByNames(const DataFrame& input, const std::function<PlanPtr(const PlanPtr&)>& plan) {
  return Then({input}, [plan](SessionState& /*session*/, const std::vector<Frame>& inputs) {
    return Table::Of(plan(RowsOf(inputs[0])));
  });
}

Column Reference(const Frame& frame, const Visible& column, const ast::Names& members) {
  ast::Names names = {frame.lineages[&column - frame.table.columns.data()]->tag, column.name};
  names.append_range(members);
  std::string text = sql::Dotted({names.begin() + 1, names.end()}) + names[0];
  if (text.ends_with('+')) text.pop_back();
  return ColumnOf({.kind = Term::kName, .names = names}, text);
}

/// Adds those of the keys that are computed to `plan`, which begins as the frame's.
std::vector<SortKey> BindKeys(SessionState& session, const Frame& frame,
                              const std::vector<ast::Order>& orders, PlanPtr& plan) {
  ast::Terms terms;
  for (const ast::Order& order : orders) terms.push_back(order.key);
  const RowValues bound = BindRowValues(session, frame, terms);
  Exprs columns = AllColumns(*bound.plan);
  std::vector<SortKey> keys;
  for (const auto& [term, descending, nulls_first] : orders) {
    const ExprPtr& value = bound.values[keys.size()];
    sql::CheckKey(value, term->place);
    keys.push_back({sql::FindOrAdd(columns, value), descending, nulls_first});
  }
  const bool has_more = columns.size() > bound.plan->schema->num_fields();
  plan = has_more ? PlanProject(bound.plan, columns) : bound.plan;
  return keys;
}

DataFrame Sorted(const DataFrame& input, const Columns& columns, bool within_parts) {
  if (columns.empty()) Fail<UsageError>("a sort needs at least one key");
  return Then({input}, [=](SessionState& session, const std::vector<Frame>& inputs) {
    Frame frame = inputs[0];
    const auto* parts = within_parts ? inputs[0].table.plan->As<RepartitionNode>() : nullptr;
    if (parts != nullptr) frame.table.plan = parts->input;
    PlanPtr plan;
    const std::vector<SortKey> keys = BindKeys(session, frame, OrdersOf(columns), plan);
    return Table{parts != nullptr
                     ? PlanSameColumns(RepartitionNode{plan, parts->parts, parts->columns, keys})
                     : PlanSameColumns(SortNode{plan, keys}),
                 frame.table.columns};
  });
}

DataFrame Repartitioned(const DataFrame& input, std::optional<int64_t> parts,
                        const Columns& columns) {
  return Then({input}, [=](SessionState& session, const std::vector<Frame>& inputs) {
    RepartitionNode node{};
    for (const SortKey& key : BindKeys(session, inputs[0], OrdersOf(columns), node.input)) {
      node.columns.push_back(key.column);
    }
    if (parts) node.parts = PlanRepartition(node.input, *parts, {})->As<RepartitionNode>()->parts;
    return Table{PlanSameColumns(std::move(node)), inputs[0].table.columns};
  });
}

}  // namespace

std::shared_ptr<arrow::Schema> DataFrame::arrowSchema() const {
  return RowsOf(*handle_->Latest())->schema;
}

std::vector<std::string> DataFrame::columns() const { return arrowSchema()->field_names(); }

std::vector<ColumnDescription> DataFrame::schema() const {
  std::vector<ColumnDescription> descriptions;
  const SchemaPtr fields = arrowSchema();
  for (const auto& field : fields->fields()) {
    descriptions.push_back({field->name(), SqlName(*field->type())});
  }
  return descriptions;
}

Column DataFrame::operator[](const std::string& name) const {
  // The column then also fits what was made of this before it was cached.
  const Frame& frame = handle_->uncached ? *handle_->uncached : *handle_->Latest();
  const ast::TermPtr term = TermOf(Column::Named(name));
  if (term->kind == Term::kStar) {
    ColumnNode all{term};
    for (const Visible& column : frame.table.columns) {
      if (!column.hidden && term->names.empty()) {
        all.members.push_back(Reference(frame, column, {}));
      }
    }
    return Column(std::make_shared<ColumnNode>(std::move(all)));
  }
  const auto [found, used] = sql::Find(frame.table.columns, term->names);
  if (found == nullptr) return Reference(frame, ColumnNamed(frame.table.columns, name), {});
  return Reference(frame, *found, {term->names.begin() + used, term->names.end()});
}

DataFrame DataFrame::select(const Columns& columns) const {
  if (columns.empty()) Fail<UsageError>("select needs at least one column");
  return Then({*this}, [items = TermsOf(columns)](SessionState& session, const auto& inputs) {
    return BindSelect(session, inputs[0], {.items = items});
  });
}

DataFrame DataFrame::selectExpr(const Strings& expressions) const {
  Columns columns;
  std::ranges::transform(expressions, std::back_inserter(columns), Column::Parse);
  return select(columns);
}

DataFrame DataFrame::filter(const Column& condition) const {
  return Then({*this}, [term = TermOf(condition)](SessionState& session, const auto& inputs) {
    const ast::RelationPtr rows = RelationsOf(inputs, {term})[0];
    return BindTerms(session, {term}, [&](const sql::Context& context) {
      sql::Block block(context, sql::BindRelation(context, *rows, {}));
      block.clause.name = "filter()";
      block.Filter(block.BindCondition(*term));
      return block.table;
    });
  });
}

DataFrame DataFrame::withColumn(const std::string& name, const Column& value) const {
  return Then({*this}, [name, term = TermOf(value)](SessionState& session, const auto& inputs) {
    const RowValues bound = BindRowValues(session, inputs[0], {term});
    Table table{bound.plan, inputs[0].table.columns};
    const Visible added{"", name, bound.values[0]};
    const auto is_replaced = [&](const Visible& column) {
      return !column.hidden && sql::SameName(column.name, name);
    };
    if (std::ranges::none_of(table.columns, is_replaced)) table.columns.push_back(added);
    std::ranges::replace_if(table.columns, is_replaced, added);
    return table;
  });
}

DataFrame DataFrame::withColumnRenamed(const std::string& name, const std::string& new_name) const {
  return Changed(*this, [=](Table& table) {
    for (Visible& column : table.columns) {
      if (!column.hidden && sql::SameName(column.name, name)) column = {"", new_name, column.value};
    }
  });
}

DataFrame DataFrame::drop(const Columns& columns) const {
  return Then({*this}, [terms = TermsOf(columns)](SessionState& /*session*/, const auto& inputs) {
    Table table = *std::get<ast::BoundTable>(RelationsOf(inputs, terms)[0]->form).table;
    const sql::Visibles all = table.columns;
    for (const ast::TermPtr& term : terms) {
      if (term->kind != Term::kName) sql::FailAt(term->place, "drop takes columns, by their names");
      const std::string name = sql::Dotted(term->names);
      const auto is_named = [&](const Visible& column) { return sql::SameName(column.name, name); };
      if (std::erase_if(table.columns, is_named) > 0 || term->names.size() == 1) continue;
      const auto [found, used] = sql::Find(all, term->names);
      if (found == nullptr || used < term->names.size()) continue;
      std::erase_if(table.columns, [&](const Visible& column) {
        return column.name == found->name && column.hidden <= found->hidden &&
               Same(*column.value, *found->value);
      });
    }
    return table;
  });
}

DataFrame DataFrame::toDF(const Strings& names) const {
  return Changed(*this, [=](Table& table) { sql::Rename(table.columns, "", names); });
}

DataFrame DataFrame::alias(const std::string& name) const {
  return Changed(*this, [=](Table& table) { sql::Rename(table.columns, name, {}); });
}

DataFrame DataFrame::hint(const std::string& name) const {
  const sql::JoinHints hints =
      sql::JoinHintsOf({.hints = {TermOf(Column::Call(name, {Column::Named("rows")}))}});
  if (hints.empty()) return *this;
  return Changed(*this, [=](Table& table) { table.hint = hints.begin()->second; });
}

DataFrame DataFrame::dropna(const Strings& names) const {
  return Changed(*this, [=](Table& table) {
    sql::Visibles tested = names.empty() ? sql::ColumnsOfTable(table.columns, {}) : sql::Visibles{};
    for (const std::string& name : names) tested.push_back(ColumnNamed(table.columns, name));
    Exprs tests;
    for (const Visible& column : tested) {
      tests.push_back(Call("isnotnull", {column.value}));
      if (!arrow::is_floating(column.value->type->id())) continue;
      tests.push_back(Call("not", {Call("isnan", {column.value})}));
    }
    table.plan = PlanFilter(table.plan, Conjunction(tests));
  });
}

DataFrame DataFrame::sample(double fraction, std::optional<int64_t> seed) const {
  if (!(fraction >= 0 && fraction <= 1)) Fail<UsageError>("a sample's fraction is from 0 to 1");
  return filter(Column::Call("rand", seed ? Columns(Column::Of(*seed)) : Columns()) < fraction);
}

DataFrame DataFrame::sort(const Columns& keys) const { return Sorted(*this, keys, false); }

DataFrame DataFrame::sortWithinPartitions(const Columns& keys) const {
  return Sorted(*this, keys, true);
}

DataFrame DataFrame::limit(int64_t rows) const {
  return Changed(*this, [=](Table& table) { table.plan = PlanLimit(table.plan, rows); });
}

DataFrame DataFrame::offset(int64_t rows) const {
  return Changed(*this, [=](Table& table) { table.plan = PlanLimit(table.plan, INT64_MAX, rows); });
}

DataFrame DataFrame::repartition(int64_t parts, const Columns& keys) const {
  return Repartitioned(*this, parts, keys);
}

DataFrame DataFrame::repartition(const Columns& keys) const {
  return Repartitioned(*this, std::nullopt, keys);
}

DataFrame DataFrame::sortByNames(const std::vector<SortOrder>& keys) const {
  return ByNames(*this, [=](const PlanPtr& rows) { return PlanSort(rows, keys); });
}

DataFrame DataFrame::repartitionByNames(int64_t parts, const std::vector<std::string>& keys) const {
  return ByNames(*this, [=](const PlanPtr& rows) { return PlanRepartition(rows, parts, keys); });
}

}  // namespace riffle::api
