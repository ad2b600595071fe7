#include "exec/aggregate/by_value.h"

#include <map>

#include <arrow/type.h>

#include "comm/rank_context.h"
#include "expr/aggregate/aggregate_function.h"
#include "expr/aggregate/percentiles.h"
#include "plan/builders.h"
#include "plan/optimizer/estimate.h"

namespace riffle {
namespace {

bool NeedsValues(const AggregateCall& call) {
  return call.distinct || call.name == "collect_set" || call.name == "mode" || IsPercentile(call);
}

/// The columns that one copy of the row has a value in.
struct ValueSet {
  /// Adds what the call reads, and makes it read from here, counting columns from `first`.
  AggregateCall Take(AggregateCall call) {
    const ExprPtr filter = call.filter;
    for (ExprPtr& arg : call.args) {
      if (arg->kind != Expr::kLiteral || &arg == call.args.data()) {
        arg = Add(OnlyWhere(filter, arg));
      }
    }
    for (auto& order : call.within_group) order.key = Add(OnlyWhere(filter, order.key));
    // The calls that need values all pass over NULLs.
    if (filter) call.filter = NeedsValues(call) ? nullptr : Add(filter);
    return call;
  }

  ExprPtr Add(const ExprPtr& value) {
    const int place =
        std::ranges::find_if(values, std::bind_front(SameExpr, value)) - values.begin();
    if (place == std::ssize(values)) values.push_back(value);
    return ColumnRef(first + place, value->type);
  }

  int first = 0;
  Exprs values;
};

class Rewriter {
 public:
  explicit Rewriter(const AggregateNode& node)
      : node_(node),
        has_others_(!std::ranges::all_of(node.calls, NeedsValues)),
        key_count_(std::ssize(node.keys)) {}

  PlanPtr Rewrite(const Plan& plan) {
    std::vector<AggregateCall> calls = GroupByValues();
    int next_result = width_;
    for (AggregateCall& call : calls) {
      call = NeedsValues(call) ? OfDistinctValues(call) : CarryResult(next_result++);
    }
    Exprs keys = AllColumns(*plan_);
    keys.resize(key_count_);
    plan_ = PlanAggregate(plan_, keys, calls);

    Exprs results = AllColumns(*plan_);
    for (size_t i = 0; i < calls.size() && keys.empty(); ++i) {
      const ExprPtr fallback = ResultForNoRows(node_.calls[i]);
      if (NeedsValues(node_.calls[i]) || fallback->value.IsNull(0)) continue;
      results[i] = Call("coalesce", {results[i], fallback});
    }
    return std::make_shared<Plan>(ProjectNode{plan_, results}, plan.schema, plan.name);
  }

 private:
  /// Plans the first aggregation, whose columns are the keys, a flag if there are other calls, the
  /// values, the other calls' results and a count. Gives the calls, reading from those values.
  std::vector<AggregateCall> GroupByValues() {
    std::vector<AggregateCall> calls = node_.calls;
    width_ = key_count_ + (has_others_ ? 1 : 0);
    for (AggregateCall& call : calls) {
      if (NeedsValues(call)) call = SetFor(call).Take(call);
    }
    std::vector<AggregateCall> first_calls;
    if (has_others_) sets_.push_back({width_});
    for (const AggregateCall& call : calls) {
      if (!NeedsValues(call)) first_calls.push_back(sets_.back().Take(call));
    }
    const auto needs_count = [](const AggregateCall& call) {
      return !call.distinct && (call.name == "mode" || IsPercentile(call));
    };
    if (std::ranges::any_of(calls, needs_count)) {
      count_ = ColumnRef(width_ + first_calls.size(), arrow::int64());
      first_calls.push_back(ResolveAggregate({"count"}));
    }

    const SchemaPtr schema = PlanExpand(node_.input, {Projection(nullptr)})->schema;
    ExpandNode expand{node_.input};
    for (const ValueSet& set : sets_) expand.projections.push_back(Projection(&set));
    plan_ = std::make_shared<Plan>(std::move(expand), schema);
    Exprs keys = AllColumns(*plan_);
    keys.resize(width_);
    plan_ = PlanAggregate(plan_, keys, first_calls);
    return calls;
  }

  ValueSet& SetFor(const AggregateCall& call) {
    ValueSet wanted{width_};
    wanted.Take(call);
    for (ValueSet& set : sets_) {
      if (std::ranges::equal(set.values, wanted.values, SameExpr)) return set;
    }
    width_ += std::ssize(wanted.values);
    return sets_.emplace_back(wanted);
  }

  /// The copy of the row for one set; without one, all values, which name the columns.
  Exprs Projection(const ValueSet* own) const {
    Exprs columns = node_.keys;
    if (has_others_) columns.push_back(BoolLiteral(own == &sets_.back()));
    for (const ValueSet& set : sets_) {
      for (const ExprPtr& value : set.values) {
        columns.push_back(own == nullptr || own == &set ? value : NullLiteral(value->type));
      }
    }
    return columns;
  }

  AggregateCall CarryResult(int column) const {
    return ResolveAggregate({.name = "first",
                             .args = {ColumnRef(column, *plan_->schema)},
                             .filter = ColumnRef(key_count_, arrow::boolean())});
  }

  AggregateCall OfDistinctValues(AggregateCall call) {
    const ExprPtr value = call.args[0];
    const ExprPtr count = call.distinct ? BigintLiteral(1) : count_;
    if (IsPercentile(call)) {
      const ExprPtr weight = WeightOf(call) ? Call("*", {count, WeightOf(call)}) : count;
      return OfRankedValues(call, value, RanksOf(value, UnlessNull(weight, {value})));
    }
    if (call.name == "mode") {
      const bool descending = call.within_group[0].descending;
      const ExprPtr merit = Call(
          "named_struct", {TextLiteral("count"), descending ? count : Call("negative", {count}),
                           TextLiteral("value"), value});
      return ResolveAggregate({.name = descending ? "max_by" : "min_by",
                               .args = {value, merit},
                               .filter = Call("isnotnull", {value})});
    }
    if (call.name == "collect_set") {
      call = ResolveAggregate({.name = "collect_list", .args = {value}, .distinct = true});
    }
    call.distinct = false;
    return call;
  }

  /// Adds a window to the plan, unless it has that one.
  ValueRanks RanksOf(const ExprPtr& value, const ExprPtr& weight) {
    const auto [known, is_new] = ranks_.try_emplace(ToString(*weight));
    if (!is_new) return known->second;
    using Bound = WindowFrame::Bound;
    const AggregateCall sum = ResolveAggregate({"sum", {weight}});
    const int first = plan_->schema->num_fields();
    plan_ = PlanWindow({plan_,
                        FirstIndices(key_count_),
                        {{value->index}},
                        {{sum, {.by_rows = true}},
                         {sum, {.by_rows = true, .end = {Bound::kUnboundedFollowing}}}}});
    known->second = {weight, ColumnRef(first, sum.type), ColumnRef(first + 1, sum.type)};
    return known->second;
  }

  const AggregateNode& node_;
  bool has_others_;
  int key_count_;
  int width_ = 0;  // Of the first aggregation's keys.
  std::vector<ValueSet> sets_;
  ExprPtr count_;
  std::map<std::string, ValueRanks> ranks_;
  PlanPtr plan_;
};

}  // namespace

bool SuitsLists(RankContext& context, const AggregateNode& node) {
  constexpr int64_t kBytesPerValue = 80;  // At the peak, while a list is sorted.
  constexpr int64_t kGain = 8;
  Exprs keys_and_values = node.keys;
  for (const AggregateCall& call : node.calls) {
    if (!NeedsValues(call)) continue;
    if (call.distinct || !IsPercentile(call)) return false;
    keys_and_values.push_back(call.args[0]);
  }
  const int64_t lists = std::ssize(keys_and_values) - std::ssize(node.keys);
  const std::optional<int64_t> rows = MostRows(*node.input);
  return rows && *rows <= context.common_tuning.store_bytes / 2 / kBytesPerValue / lists &&
         EstimateGroups(context, node.input, keys_and_values) >=
             EstimateExtent(*node.input).rows / kGain &&
         EstimateGroups(context, node.input, node.keys) >
             context.comm.size() * context.most_threads / kGain;
}

PlanPtr GroupByValuesFirst(const AggregateNode& node, const Plan& plan) {
  return std::ranges::any_of(node.calls, NeedsValues) ? Rewriter(node).Rewrite(plan) : nullptr;
}

}  // namespace riffle
