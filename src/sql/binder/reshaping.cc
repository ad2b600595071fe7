// PIVOT and UNPIVOT.

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/ranges.h>

#include "columns/value_text.h"
#include "expr/call.h"
#include "plan/builders.h"
#include "sql/binder/queries.h"

namespace riffle::sql {
namespace {

using ast::Term;

/// The members of (a, b) AS name, or else the one term.
ast::Terms PartsOf(const ast::TermPtr& item) {
  const ast::TermPtr& term = item->kind == Term::kAlias ? item->args[0] : item;
  return term->kind == Term::kRow ? term->args : ast::Terms{term};
}

/// The table's columns that none of `used` reads, with their names.
std::pair<Exprs, std::vector<std::string>> OtherColumns(const Table& table, const Exprs& used) {
  const std::vector<int> read = ColumnsOf(used);
  std::pair<Exprs, std::vector<std::string>> others;
  for (const Visible& column : ColumnsOfTable(table.columns, {})) {
    if (std::ranges::includes(read, ColumnsOf({column.value}))) continue;
    others.first.push_back(column.value);
    others.second.push_back(column.name);
  }
  return others;
}

struct PivotValue {
  ExprPtr matches;
  std::string name;
};

PivotValue BindPivotValue(const Context& context, const ast::TermPtr& item, const Exprs& columns) {
  const ast::Terms parts = PartsOf(item);
  if (parts.size() != columns.size()) {
    FailAt(item->place, "PIVOT is for {} column(s), but this has {}", columns.size(), parts.size());
  }
  Exprs tests;
  std::vector<std::string> words;
  for (size_t i = 0; i < parts.size(); ++i) {
    const ExprPtr value = BindConstant(context, *parts[i], "PIVOT");
    tests.push_back(At(item->place, [&] {
      const ExprPtr sought = Fold(CastTo(value, columns[i]->type));
      return Call(sought->value.IsNull(0) ? "<=>" : "=", {columns[i], sought});
    }));
    words.emplace_back(value->value.IsNull(0) ? "null"
                                              : ToText(value->value, value->type).BytesAt(0));
  }
  return {Conjunction(tests), item->kind == Term::kAlias ? NameOf(*item)
                              : words.size() == 1 ? words[0]
                                                  : fmt::format("{{{}}}", fmt::join(words, ", "))};
}

}  // namespace

Table BindPivot(const Context& context, const ast::Pivot& pivot, const JoinHints& hints) {
  Block block(context, BindRelation(context, *pivot.input, hints));
  block.clause.name = "an aggregate or FOR";
  const Exprs columns = block.Bind(pivot.columns);
  std::vector<const Term*> terms;
  const auto is_aggregate = std::bind_front(&Block::IsAggregate, &block);
  for (const ast::TermPtr& item : pivot.aggregates) {
    if (!Contains(*item, is_aggregate)) FailAt(item->place, "PIVOT needs an aggregate here");
    Collect(*item, is_aggregate, terms);
  }
  Exprs used = columns;
  std::vector<AggregateCall> calls;
  for (const Term* term : terms) {
    const AggregateCall& call = calls.emplace_back(
        At(term->place, [&] { return ResolveAggregate(block.BindAggregateCall(*term)); }));
    std::ranges::copy(call.args, std::back_inserter(used));
    for (const AggregateCall::Order& order : call.within_group) used.push_back(order.key);
    if (call.filter) used.push_back(call.filter);
  }
  calls.push_back(ResolveAggregate({.name = "count"}));
  auto [keys, names] = OtherColumns(block.table, used);
  for (const ExprPtr& key : keys) CheckKey(key, pivot.input->place);

  std::vector<PivotValue> values;
  std::vector<AggregateCall> filtered;
  for (const ast::TermPtr& item : pivot.values) {
    const ExprPtr matches = values.emplace_back(BindPivotValue(context, item, columns)).matches;
    for (AggregateCall call : calls) {
      call.filter = call.filter ? Call("and", {matches, call.filter}) : matches;
      filtered.push_back(std::move(call));
    }
  }
  const PlanPtr grouped = PlanAggregate(block.table.plan, keys, std::move(filtered));
  block.Group(grouped, keys, nullptr);
  const Exprs results = AllColumns(*grouped);
  Exprs outputs(results.begin(), results.begin() + keys.size());
  for (size_t value = 0; value < values.size(); ++value) {
    const size_t first = keys.size() + value * calls.size();
    for (size_t i = 0; i < terms.size(); ++i) block.Know(*terms[i], results[first + i]);
    const Exprs cells = block.Bind(pivot.aggregates);
    // Spark gives NULL for a cell without rows, even as a count, but only if all cells are numbers.
    const bool blanks_empty_cells = std::ranges::all_of(cells, [](const ExprPtr& cell) {
      const arrow::Type::type id = cell->type->id();
      return arrow::is_numeric(id) || arrow::is_decimal(id) || id == arrow::Type::BOOL;
    });
    const ExprPtr has_rows = Call(">", {results[first + terms.size()], BigintLiteral(0)});
    for (size_t i = 0; i < cells.size(); ++i) {
      outputs.push_back(blanks_empty_cells ? Call("case", {has_rows, cells[i]}) : cells[i]);
      names.push_back(values[value].name +
                      (cells.size() > 1 ? '_' + NameOf(*pivot.aggregates[i]) : ""));
    }
  }
  return Table::Of(PlanProject(block.table.plan, std::move(outputs), names));
}

Table BindUnpivot(const Context& context, const ast::Unpivot& unpivot, const JoinHints& hints) {
  Block block(context, BindRelation(context, *unpivot.input, hints));
  block.clause.name = "UNPIVOT";
  std::vector<Exprs> rows;
  Exprs used;
  Exprs labels;
  for (const ast::TermPtr& source : unpivot.sources) {
    const ast::Terms parts = PartsOf(source);
    if (parts.size() != unpivot.value_names.size()) {
      FailAt(source->place, "UNPIVOT gives {} value(s), but this has {}",
             unpivot.value_names.size(), parts.size());
    }
    std::ranges::copy(rows.emplace_back(block.Bind(parts)), std::back_inserter(used));
    std::vector<std::string> words;
    for (const ast::TermPtr& part : source->kind == Term::kAlias ? ast::Terms{source} : parts) {
      words.push_back(NameOf(*part));
    }
    labels.push_back(TextLiteral(fmt::to_string(fmt::join(words, "_"))));
  }
  Unify(rows, "UNPIVOT");
  auto [kept, names] = OtherColumns(block.table, used);
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i].insert(rows[i].begin(), labels[i]);
    rows[i].insert(rows[i].begin(), kept.begin(), kept.end());
  }
  names.push_back(unpivot.label_name);
  std::ranges::copy(unpivot.value_names, std::back_inserter(names));
  PlanPtr plan = PlanExpand(block.table.plan, std::move(rows));
  const Exprs columns = AllColumns(*plan);
  if (!unpivot.keeps_nulls) {
    Exprs tests(columns.begin() + kept.size() + 1, columns.end());
    for (ExprPtr& test : tests) test = Call("isnotnull", {test});
    plan = PlanFilter(plan, tests.size() == 1 ? tests[0] : Call("or", tests));
  }
  return Table::Of(PlanProject(plan, columns, names));
}

}  // namespace riffle::sql
