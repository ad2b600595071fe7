#include "exec/window/window.h"

#include <arrow/type.h>

#include "exec/sort.h"
#include "exec/window/window_source.h"
#include "expr/aggregate/aggregates.h"
#include "expr/window/window_functions.h"
#include "io/dataset.h"
#include "plan/builders.h"
#include "plan/optimizer/estimate.h"

namespace riffle {
namespace {

/// Whether GROUP BY does better: it needs no sort if there are no keys at all, and never holds a
/// partition's values in one place for a median.
bool SuitsGrouping(const WindowNode& node, const WindowCall& use) {
  if (!use.call.function || !IsWholePartition(use.frame)) return false;
  if (node.partition.empty() && node.order.empty()) return true;
  const bool lists_in_order = TypeOf(*use.call.type).is_variable() && !node.order.empty();
  return Aggregates({&use.call, 1}).keeps_rows() && !lists_in_order;
}

/// Whether all calls are aggregates of partitions so few and long that joining with their results
/// is quicker than sorting.
bool HasFewWholePartitions(RankContext& context, const WindowNode& node) {
  constexpr int64_t kMostGroups = 128 * kKiB;
  constexpr int64_t kLeastRowsPerGroup = 32;
  const auto is_whole = [](const WindowCall& use) {
    return use.call.function && IsWholePartition(use.frame);
  };
  if (!node.order.empty() || !std::ranges::all_of(node.calls, is_whole)) return false;
  const int64_t groups = EstimateGroups(context, node.input, PartitionKeys(node));
  return groups <= kMostGroups && EstimateExtent(*node.input).rows >= kLeastRowsPerGroup * groups;
}

/// Reading the columns that the aggregates need a second time costs less than keeping all rows.
bool IsCheapToRepeat(const Plan& plan) {
  if (PickedColumns(plan)) return IsCheapToRepeat(*plan.As<ProjectNode>()->input);
  const auto* scan = plan.As<ScanNode>();
  return scan != nullptr && !scan->dataset->text && !scan->filter && scan->narrowings.empty();
}

using CallTest = std::function<bool(const WindowCall&)>;

/// Joins the rows with the results of the calls that suit grouping, and computes the others then.
PlanPtr WithGroupsJoined(const PlanPtr& rows, const WindowNode& node, const Plan& plan,
                         const CallTest& suits_grouping) {
  const int width = rows->schema->num_fields();
  const int key_count = static_cast<int>(node.partition.size());
  std::vector<AggregateCall> grouped;
  std::vector<WindowCall> others;
  for (const WindowCall& use : node.calls) {
    if (suits_grouping(use)) {
      grouped.push_back(use.call);
    } else {
      others.push_back(use);
    }
  }
  const PlanPtr windowed =
      others.empty() ? rows : PlanWindow({rows, node.partition, node.order, others});
  const Exprs keys = PartitionKeys(node);
  const PlanPtr groups = PlanAggregate(rows, keys, grouped);
  JoinSpec spec = JoinSpec::On({windowed->schema, groups->schema},
                               keys.empty() ? JoinType::kCross : JoinType::kInner, nullptr);
  for (int i = 0; i < key_count; ++i) {
    spec.keys.push_back({{node.partition[i], i}, keys[i]->type, /*nulls_match=*/true});
  }
  const PlanPtr joined = PlanJoin({windowed, groups}, spec);

  Exprs columns = AllColumns(*rows);
  int next_other = width;
  int next_grouped = windowed->schema->num_fields() + key_count;
  for (const WindowCall& use : node.calls) {
    const int column = suits_grouping(use) ? next_grouped++ : next_other++;
    columns.push_back(ColumnRef(column, *joined->schema));
  }
  return PlanProject(joined, columns, plan.schema->field_names());
}

SortNode SortFor(const WindowNode& node) {
  SortNode sort{node.input, std::vector<SortKey>(node.partition.size())};
  for (size_t i = 0; i < sort.keys.size(); ++i) sort.keys[i].column = node.partition[i];
  sort.keys.append_range(node.order);
  if (!sort.keys.empty()) return sort;
  // The sort is stable, so by a constant it only deals the rows out evenly.
  Exprs columns = AllColumns(*node.input);
  columns.push_back(BoolLiteral(true));
  return {PlanProject(node.input, columns), {{node.input->schema->num_fields()}}};
}

}  // namespace

Exprs PartitionKeys(const WindowNode& node) {
  Exprs keys(node.partition.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    keys[i] = ColumnRef(node.partition[i], *node.input->schema);
  }
  return keys;
}

Pipeline Lower(Stages& stages, const WindowNode& node, const Plan& plan) {
  const bool groups_all = HasFewWholePartitions(stages.context(), node);
  const CallTest suits_grouping = [&](const WindowCall& use) {
    return groups_all || SuitsGrouping(node, use);
  };
  if (std::ranges::any_of(node.calls, suits_grouping)) {
    const PlanPtr rows =
        IsCheapToRepeat(*node.input) ? node.input : PlanSameColumns(SharedNode{node.input});
    Pipeline joined = Lower(stages, *WithGroupsJoined(rows, node, plan, suits_grouping));
    stages.shared.erase(rows.get());
    return joined;
  }
  Pipeline sorted = Lower(stages, SortFor(node), plan);
  Pipeline result{std::make_unique<Placeholder>(plan.schema, *sorted.source), "window"};
  result.details.push_back(DescribeNode(plan));
  stages.End(sorted, "keep in pieces", [&] {
    result.source = ComputeWindow(stages.context(), std::move(sorted.source), node, plan.schema);
  });
  return result;
}

}  // namespace riffle
