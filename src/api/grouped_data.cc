// The steps that make one row of many.

#include <fmt/ranges.h>

#include "api/column_terms.h"
#include "api/frame_binding.h"
#include "plan/builders.h"
#include "sql/parser/grammar.h"

namespace riffle::api {
namespace {

namespace ast = sql::ast;
using ast::Term;

ast::GroupBy GroupByOf(const ast::Terms& items, const std::string& sets) {
  ast::GroupBy group_by;
  if (!sets.empty() && !items.empty()) {  // The parser knows which sets these words stand for.
    const std::vector<std::string> stand_ins(items.size(), "key");
    sql::Tokens in(PlaceOf(fmt::format("{}({})", sets, fmt::join(stand_ins, ", "))).script);
    group_by.sets = sql::ParseGroupBy(in).sets;
  }
  for (const ast::TermPtr& item : items) {
    const ast::TermPtr& key = item->kind == Term::kAlias ? item->args[0] : item;
    // SQL would take a bare number for the place of a result.
    group_by.keys.push_back(key->kind == Term::kLiteral
                                ? sql::Finish({Term::kAlias, key->place, "", {key}, {"key"}})
                                : key);
  }
  return group_by;
}

}  // namespace

GroupedData::GroupedData(DataFrame rows, Columns keys, std::string sets)
    : rows_(std::move(rows)), keys_(std::move(keys)), sets_(std::move(sets)) {
  if (!keys_.empty()) agg(Columns());  // A wrong key is reported by the call that gives it.
}

DataFrame GroupedData::agg(const Columns& results) const {
  if (keys_.empty() && results.empty()) Fail<UsageError>("agg needs at least one aggregate");
  const ast::Select select{.items = TermsOf(Columns(keys_, results)),
                           .group_by = GroupByOf(TermsOf(keys_), sets_)};
  return Then({rows_}, [select](SessionState& session, const auto& inputs) {
    return BindSelect(session, inputs[0], select);
  });
}

DataFrame GroupedData::OfEach(const std::string& function, const Columns& columns) const {
  if (columns.empty()) Fail<UsageError>("{} needs the columns to aggregate", function);
  Columns results;
  for (const Column& column : columns) results.push_back(Column::Call(function, {column}));
  return agg(results);
}

GroupedData DataFrame::groupBy(const Columns& keys) const { return {*this, keys, ""}; }
GroupedData DataFrame::rollup(const Columns& keys) const { return {*this, keys, "rollup"}; }
GroupedData DataFrame::cube(const Columns& keys) const { return {*this, keys, "cube"}; }

DataFrame DataFrame::agg(const Columns& results) const { return groupBy().agg(results); }

DataFrame DataFrame::dropDuplicates(const Strings& names) const {
  const auto step = [names](SessionState& /*session*/, const std::vector<Frame>& inputs) {
    const sql::Table& table = inputs[0].table;
    const sql::Visibles columns = sql::ColumnsOfTable(table.columns, {});
    sql::Visibles compared = names.empty() ? columns : sql::Visibles{};
    for (const std::string& name : names) compared.push_back(ColumnNamed(columns, name));
    Exprs keys;
    for (const sql::Visible& column : compared) {
      sql::CheckKey(column.value, PlaceOf(column.name));
      sql::FindOrAdd(keys, column.value);
    }
    Exprs results = keys;
    Frame distinct{{nullptr, columns}};
    for (sql::Visible& column : distinct.table.columns) {
      column.value = ColumnRef(sql::FindOrAdd(results, column.value), column.value->type);
    }
    std::vector<AggregateCall> firsts;
    for (const ExprPtr& value : std::span(results).subspan(keys.size())) {
      firsts.push_back(ResolveAggregate({.name = "first", .args = {value}}));
    }
    distinct.table.plan = PlanAggregate(table.plan, keys, firsts);
    return sql::Table::Of(RowsOf(distinct));
  };
  return Then({*this}, step, Descent::kByPlace);
}

}  // namespace riffle::api
