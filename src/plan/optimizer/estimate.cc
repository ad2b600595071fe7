#include "plan/optimizer/estimate.h"

#include <map>

#include "plan/builders.h"
#include "plan/optimizer/estimator.h"
#include "plan/optimizer/rules.h"

namespace riffle {
namespace {

/// Each join of a plan asks for an estimate, so none looks closely at more than its top.
constexpr int kStudiedDepth = 20;

class Shortener {
 public:
  /// The plan with a table of about the right size in the place of each deep input.
  PlanPtr Shorten(const PlanPtr& plan, int depth) {
    if (InputsOf(*plan).empty()) return plan;
    PlanPtr& known = shortened_[plan.get()];
    if (known) return known;
    if (depth == kStudiedDepth) return known = PlanValues({LargestTable(*plan), {}}, plan->schema);
    auto copy = std::make_shared<Plan>(*plan);
    std::visit(
        [&](auto& node) {
          if constexpr (requires { node.input; }) {
            node.input = Shorten(node.input, depth + 1);
          } else if constexpr (requires { node.inputs; }) {
            for (PlanPtr& input : node.inputs) input = Shorten(input, depth + 1);
          }
        },
        copy->node);
    return known = copy;
  }

 private:
  int64_t LargestTable(const Plan& plan) {
    const auto [entry, is_new] = largest_.emplace(&plan, 0);
    if (!is_new) return entry->second;
    const std::vector<PlanPtr> inputs = InputsOf(plan);
    if (inputs.empty()) entry->second = optimizer::TableRows(plan);
    for (const PlanPtr& input : inputs) {
      entry->second = std::max(entry->second, LargestTable(*input));
    }
    return entry->second;
  }

  std::map<const Plan*, PlanPtr> shortened_;
  std::map<const Plan*, int64_t> largest_;
};

Extent Estimate(RankContext* context, const Plan& plan) {
  constexpr double kMax = 1e18;
  optimizer::Query query =
      optimizer::FromPlan(Shortener().Shorten(std::make_shared<Plan>(plan), 0));
  query.context = context;
  const optimizer::Estimator estimator(query);
  const double rows = estimator.Rows(*query.root);
  double width = 0;
  for (const optimizer::Id id : query.outputs) width += estimator.BytesPerValue(*query.root, id);
  return {static_cast<int64_t>(std::min(rows, kMax)),
          static_cast<int64_t>(std::min(rows * width, kMax))};
}

}  // namespace

Extent EstimateExtent(const Plan& plan) { return Estimate(nullptr, plan); }

int64_t EstimateGroups(RankContext& context, const PlanPtr& input, const Exprs& keys) {
  return keys.empty() ? 1 : Estimate(&context, *PlanAggregate(input, keys, {})).rows;
}

std::optional<int64_t> MostRows(const Plan& plan) {
  const std::vector<PlanPtr> inputs = InputsOf(plan);
  if (plan.As<FilterNode>() != nullptr || plan.As<ProjectNode>() != nullptr) {
    return MostRows(*inputs[0]);
  }
  if (!inputs.empty() || plan.As<CachedNode>() != nullptr) return std::nullopt;
  return optimizer::TableRows(plan);
}

}  // namespace riffle
