#include "exec/aggregate/aggregate.h"

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "exec/aggregate/by_value.h"
#include "exec/aggregate/final_aggregation.h"
#include "exec/aggregate/group_keys.h"
#include "exec/aggregate/local_aggregation.h"
#include "exec/buckets/bucket_aggregate.h"
#include "exec/buckets/by_bucket.h"
#include "exec/exchange_stage.h"
#include "plan/builders.h"

namespace riffle {
namespace {

/// What local aggregation reads, and computes from each row.
struct Branches {
  PlanPtr input;
  std::vector<Exprs> exprs;
};

/// Makes a branch of each projection of the expansions below.
Branches WithoutExpansions(Branches branches) {
  constexpr size_t kMostBranches = 64;  // They share a thread's memory.
  const auto* expand = branches.input->As<ExpandNode>();
  if (expand == nullptr || branches.exprs.size() * expand->projections.size() > kMostBranches) {
    return branches;
  }
  Branches wider{expand->input};
  for (const Exprs& projection : expand->projections) {
    for (Exprs exprs : branches.exprs) {
      for (ExprPtr& expr : exprs) expr = Substitute(expr, projection);
      wider.exprs.push_back(std::move(exprs));
    }
  }
  return WithoutExpansions(std::move(wider));
}

SchemaPtr KeysAndStates(const Exprs& keys, const Aggregates& aggregates) {
  arrow::FieldVector fields;
  for (const ExprPtr& key : keys) fields.push_back(arrow::field("key", key->type));
  for (const TypePtr& type : aggregates.state_types()) {
    fields.push_back(arrow::field("state", type));
  }
  return arrow::schema(fields);
}

Routing RouteByKeys(RankContext& context, const ExchangeStage& stage, const Source& states,
                    size_t key_count) {
  // The input's size may be a low estimate, and partitions that stay empty cost next to nothing.
  const int64_t least_bytes = 16 * context.common_tuning.partition_bytes;
  const int64_t bytes = std::max(TotalExtent(context, states).bytes, least_bytes);
  const Decisions decisions = stage.unfinished().value_or(
      Decisions{key_count == 0 ? 1 : ChoosePartitionCount(context, bytes)});
  std::vector<ColumnType> key_types = TypesOf(*states.schema());
  key_types.resize(key_count);
  return {decisions, KeyRouter(key_types, decisions.partitions, 0), /*resumes_midway=*/true};
}

}  // namespace

Pipeline Lower(Stages& stages, const AggregateNode& node, const Plan& plan) {
  if (node.keys.empty() && node.calls.empty()) return Lower(stages, *PlanOneRow());
  RankContext& context = stages.context();
  const PlanPtr in_steps = GroupByValuesFirst(node, plan);
  if (in_steps && !SuitsLists(context, node)) return Lower(stages, *in_steps);

  const Aggregates aggregates(node.calls);
  const SchemaPtr stored = KeysAndStates(node.keys, aggregates);
  const std::string keys = Describe(FirstIndices(node.keys.size()), *plan.schema);
  Exprs exprs = node.keys;
  exprs.append_range(aggregates.inputs());
  Branches branches = WithoutExpansions({node.input, {exprs}});
  if (std::vector<Pipeline> buckets = LowerByBucket(stages, plan, {branches.input});
      !buckets.empty()) {
    Pipeline& input = buckets[0];
    input.name += fmt::format(" > bucket aggregate({})", keys);
    input.source = AggregateLocally(context, SplitRuns(std::move(input.source)),
                                    std::move(branches.exprs), aggregates, stored);
    input.source =
        stages.only_explains()
            ? std::make_unique<Placeholder>(plan.schema, *input.source)
            : AggregateBuckets(context, std::move(input.source), aggregates, plan.schema);
    return std::move(input);
  }
  ExchangeStage stage(stages, plan);
  if (!stage.restored()) {
    Pipeline input = Lower(stages, *branches.input);
    input.name += " > local aggregate";
    if (branches.exprs.size() > 1) input.name += fmt::format(" x{}", branches.exprs.size());
    input.source = AggregateLocally(context, SplitRuns(stages, std::move(input.source)),
                                    std::move(branches.exprs), aggregates, stored);
    stage.Run(std::move(input), keys.empty() ? "gather" : fmt::format("exchange hash({})", keys),
              [&](const Source& states) {
                return RouteByKeys(context, stage, states, node.keys.size());
              });
  }
  const std::string name = fmt::format("aggregate({})", keys);
  if (stages.only_explains()) return {stage.Explained(plan.schema), name};
  const uint32_t partitions = stage.decisions().partitions;
  return {
      AggregatePartitions(context, stage.TakeStore(), partitions, aggregates, stored, plan.schema),
      name};
}

}  // namespace riffle
