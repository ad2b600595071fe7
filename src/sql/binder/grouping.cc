// GROUP BY and aggregates.

#include <arrow/type.h>

#include "plan/builders.h"
#include "sql/binder/queries.h"

namespace riffle::sql {
namespace {

using ast::Term;

bool FollowsGrouping(const Block& block, const Term& term) {
  return block.IsAggregate(term) || term.over ||
         (term.kind == Term::kCall && (term.name == "grouping" || term.name == "grouping_id"));
}

/// Those outputs that can be computed from a single row.
std::vector<Output> RowOutputs(const Block& block, const std::vector<Output>& outputs) {
  const auto follows_grouping = [&](const Term& term) { return FollowsGrouping(block, term); };
  std::vector<Output> row_outputs;
  for (const Output& output : outputs) {
    if (!Contains(*output.term, follows_grouping)) row_outputs.push_back(output);
  }
  return row_outputs;
}

/// GROUP BY ALL: the outputs without aggregates, apart from those that build on one by its alias.
ast::Terms ImpliedKeys(const Block& block, const std::vector<Output>& outputs) {
  ast::Terms keys;
  std::set<std::string> aggregated;
  const auto builds_on_aggregate = [&](const Term& term) {
    return FollowsGrouping(block, term) ||
           (term.kind == Term::kName && aggregated.contains(Lower(term.names[0])) &&
            Find(block.table.columns, term.names).column == nullptr);
  };
  for (const Output& output : outputs) {
    if (Contains(*output.term, builds_on_aggregate)) {
      aggregated.insert(Lower(output.name));
    } else {
      keys.push_back(output.term);
    }
  }
  return keys;
}

struct Keys {
  Exprs values;
  std::vector<int> places;  // Of each key as it is written.
};

/// Repeats each row for each set, with NULL for the keys that the set lacks. Adds the keys, the
/// set's bits, and its number in case a set is there twice.
PlanPtr ExpandSets(const PlanPtr& input, const Keys& keys,
                   const std::vector<std::vector<int>>& sets) {
  constexpr size_t kMostKeys = 63;
  if (keys.values.size() > kMostKeys) Fail("grouping sets can have at most {} keys", kMostKeys);
  std::vector<Exprs> projections;
  for (const std::vector<int>& set : sets) {
    Exprs row = AllColumns(*input);
    int64_t bits = 0;
    for (int key = 0; key < keys.values.size(); ++key) {
      const bool has =
          std::ranges::any_of(set, [&](int written) { return keys.places[written] == key; });
      row.push_back(has ? keys.values[key] : NullLiteral(keys.values[key]->type));
      bits = bits << 1 | (has ? 0 : 1);
    }
    row.insert(row.end(), {BigintLiteral(bits), IntLiteral(projections.size())});
    projections.push_back(std::move(row));
  }
  return PlanExpand(input, std::move(projections));
}

bool Same(const AggregateCall& a, const AggregateCall& b) {
  const auto same = [](const ExprPtr& x, const ExprPtr& y) {
    return x && y ? Same(*x, *y) : x == y;
  };
  return a.name == b.name && a.distinct == b.distinct && a.ignore_nulls == b.ignore_nulls &&
         same(a.filter, b.filter) && std::ranges::equal(a.args, b.args, same) &&
         a.within_group.empty() && b.within_group.empty() && a.type->Equals(b.type);
}

}  // namespace

const Output* OutputAt(const Term& term, const std::vector<Output>& outputs) {
  if (term.kind != Term::kLiteral || term.value->type->id() != arrow::Type::INT32) return nullptr;
  const int32_t position = *term.value->value.as<int32_t>();
  if (position < 1 || position > outputs.size()) {
    FailAt(term.place, "there is no result number {}: the select list has {}", position,
           outputs.size());
  }
  return &outputs[position - 1];
}

void CheckKey(const ExprPtr& key, const Place& place) {
  if (!IsOrderable(*key->type)) {
    FailAt(place, "values of type {} do not compare, so they cannot be sorted or grouped",
           SqlName(*key->type));
  }
}

void BindGrouping(Block& block, const ast::Select& select, const std::vector<Output>& outputs,
                  const std::vector<const Term*>& terms) {
  std::vector<const Term*> aggregates;
  const auto is_aggregate = std::bind_front(&Block::IsAggregate, &block);
  for (const Term* term : terms) Collect(*term, is_aggregate, aggregates);
  if (aggregates.empty() && !select.group_by && !select.having) return;

  const ast::GroupBy group_by = select.group_by.value_or(ast::GroupBy{});
  const std::vector<Output> row_outputs = RowOutputs(block, outputs);
  block.clause = {"GROUP BY", row_outputs};
  Keys keys;
  std::vector<std::pair<const Term*, int>> outputs_that_are_keys;
  for (const ast::TermPtr& written : group_by.all ? ImpliedKeys(block, outputs) : group_by.keys) {
    const Output* numbered = group_by.all ? nullptr : OutputAt(*written, outputs);
    const Term& term = numbered != nullptr ? *numbered->term : *written;
    const ExprPtr key = block.BindOnce(term);
    if (group_by.all && IsConstant(*key) && !aggregates.empty()) continue;
    CheckKey(key, term.place);
    keys.places.push_back(FindOrAdd(keys.values, key));
    // By its text, since a subquery gives a new column each time that it is bound.
    for (const Output& output : outputs) {
      const bool is_repeated =
          output.term->kind != Term::kName && output.term->place.text() == term.place.text();
      if (output.term.get() == &term || is_repeated) {
        outputs_that_are_keys.emplace_back(output.term.get(), keys.places.back());
      }
    }
  }

  block.clause.name = "another aggregate";
  std::vector<AggregateCall> calls;
  std::vector<size_t> call_places;
  for (const Term* term : aggregates) {
    AggregateCall call =
        At(term->place, [&] { return ResolveAggregate(block.BindAggregateCall(*term)); });
    const auto same =
        std::ranges::find_if(calls, [&](const auto& other) { return Same(other, call); });
    call_places.push_back(same - calls.begin());
    if (same == calls.end()) calls.push_back(std::move(call));
  }
  block.clause = {};

  const Exprs columns = group_by.sets
                            ? block.Extend(ExpandSets(block.table.plan, keys, *group_by.sets))
                            : keys.values;
  const PlanPtr grouped = PlanAggregate(block.table.plan, columns, std::move(calls));
  const Exprs results = AllColumns(*grouped);
  block.Group(grouped, keys.values, group_by.sets ? results[keys.values.size()] : nullptr);
  for (const auto& [term, key] : outputs_that_are_keys) block.Know(*term, results[key]);
  for (size_t i = 0; i < aggregates.size(); ++i) {
    block.Know(*aggregates[i], results[columns.size() + call_places[i]]);
  }
}

}  // namespace riffle::sql
