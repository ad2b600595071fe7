#include "exec/buckets/bucketing.h"

#include <numeric>

#include <arrow/type.h>

#include "exec/aggregate/by_value.h"
#include "io/bucket_names.h"
#include "io/dataset.h"
#include "io/listing.h"

namespace riffle {
namespace {

/// Adds the keys whose columns are all among the `width` results of a step.
void PassOn(const Bucketing& input, size_t width,
            const std::function<bool(int result, int column)>& is_copy, Bucketing& output) {
  const std::vector<int> results = FirstIndices(width);
  for (std::vector<int> keys : input.keys) {
    for (int& key : keys) {
      key = std::ranges::find_if(results, [&](int result) { return is_copy(result, key); }) -
            results.begin();
    }
    if (!std::ranges::contains(keys, width)) output.keys.push_back(std::move(keys));
  }
}

Bucketing Projected(const Plan& input, std::span<const Exprs> projections) {
  const Bucketing below = BucketingOf(input);
  Bucketing result{below.count};
  const auto is_copy = [&](int place, int column) {
    return std::ranges::all_of(projections, [&](const Exprs& exprs) {
      return exprs[place]->kind == Expr::kColumn && exprs[place]->index == column;
    });
  };
  PassOn(below, projections[0].size(), is_copy, result);
  return result;
}

Bucketing OfScan(const ScanNode& scan) {
  const Dataset& dataset = *scan.dataset;
  const DeclaredTable* table = dataset.listing->declared.get();
  if (table == nullptr || table->buckets.count == 0) return {};
  for (const std::string& path : dataset.paths) {
    if (BucketOfFile(path).value_or(INT_MAX) >= table->buckets.count) return {};
  }
  // Without footers, rows are numbered by counting them in the table's order.
  std::vector<int> read = scan.filter ? ColumnsOf({scan.filter}) : std::vector<int>();
  read.append_range(scan.columns);
  const auto is_row_number = [&](int column) { return IsRowNumber(dataset.HiddenAt(column)); };
  if (!dataset.has_exact_rows && std::ranges::any_of(read, is_row_number)) return {};
  Bucketing stored{table->buckets.count, {{}}};
  for (const std::string& name : table->buckets.columns) {
    stored.keys[0].push_back(FindColumn(*dataset.schema, name, "the table"));
  }
  Bucketing result{stored.count};
  PassOn(
      stored, scan.columns.size(),
      [&](int place, int column) { return scan.columns[place] == column; }, result);
  return result;
}

Bucketing OfAggregate(const AggregateNode& node, const Plan& plan) {
  Bucketing result = Projected(*node.input, {&node.keys, 1});
  if (result.keys.empty()) return {};
  const PlanPtr in_steps = GroupByValuesFirst(node, plan);
  return in_steps ? BucketingOf(*in_steps) : result;
}

/// Whether rows that match have the same hash of these columns.
bool AreEquated(const JoinSpec& spec, const std::vector<int>& left, const std::vector<int>& right) {
  return std::ranges::equal(left, right, [&](int a, int b) {
    return std::ranges::contains(spec.keys, BySide<int>{a, b}, &JoinSpec::Key::columns) &&
           spec.inputs[kLeft]->field(a)->type()->Equals(spec.inputs[kRight]->field(b)->type());
  });
}

Bucketing OfJoin(const JoinNode& node) {
  const JoinSpec& spec = node.spec;
  if (spec.strategy == JoinStrategy::kBroadcast) return {};
  const Bucketing right = BucketingOf(*node.inputs[kRight]);
  if (right.keys.empty()) return {};
  const Bucketing left = BucketingOf(*node.inputs[kLeft]);
  Bucketing result{std::gcd(left.count, right.count)};
  if ((result.count == 1 && left.count != right.count) ||
      std::ranges::find_first_of(left.keys, right.keys, std::bind_front(AreEquated, spec)) ==
          left.keys.end()) {
    return {};
  }
  for (const Side side : kSides) {
    // The other side's unmatched rows get NULLs here, whatever their bucket is.
    if (JoinRules::Of(spec.type).unmatched[Other(side)]) continue;
    const auto is_copy = [&](int place, int column) {
      return spec.outputs[place][side] == column &&
             spec.schema->field(place)->type()->Equals(spec.inputs[side]->field(column)->type());
    };
    PassOn(side == kLeft ? left : right, spec.outputs.size(), is_copy, result);
  }
  return result;
}

}  // namespace

Bucketing BucketingOf(const Plan& plan) {
  if (const auto* scan = plan.As<ScanNode>()) return OfScan(*scan);
  if (const auto* filter = plan.As<FilterNode>()) return BucketingOf(*filter->input);
  if (const auto* explode = plan.As<ExplodeNode>()) return BucketingOf(*explode->input);
  if (const auto* project = plan.As<ProjectNode>()) {
    return Projected(*project->input, {&project->columns, 1});
  }
  if (const auto* expand = plan.As<ExpandNode>()) {
    return Projected(*expand->input, expand->projections);
  }
  if (const auto* aggregate = plan.As<AggregateNode>()) return OfAggregate(*aggregate, plan);
  if (const auto* join = plan.As<JoinNode>()) return OfJoin(*join);
  return {};
}

}  // namespace riffle
