#include "plan/optimizer/uses.h"

#include <algorithm>

#include "io/dataset.h"

namespace riffle::optimizer {
namespace {

constexpr int kMaxComparedSteps = 64;

/// Fingerprints go by the names of files, which other options could read in another way.
bool ReadSameData(const PlanPtr& a, const PlanPtr& b) {
  if (a == b) return true;
  if (const auto* scan = a->As<ScanNode>()) {
    return scan->dataset == b->As<ScanNode>()->dataset || scan->dataset->format == "parquet";
  }
  if (const auto* held = a->As<HeldNode>()) return held->table == b->As<HeldNode>()->table;
  if (const auto* cached = a->As<CachedNode>()) return cached->rows == b->As<CachedNode>()->rows;
  return std::ranges::equal(InputsOf(*a), InputsOf(*b), ReadSameData);
}

}  // namespace

const Plan* Uses::FirstLike(const Plan& plan) const {
  const auto found = first_like_.find(&plan);
  return found == first_like_.end() ? &plan : found->second;
}

int Uses::Count(const Plan& plan) {
  if (++counts_[FirstLike(plan)] > 1) return steps_[&plan];
  int steps = 1;
  for (const PlanPtr& input : InputsOf(plan)) steps += Count(*input);
  if (plan.As<AggregateNode>() && steps <= kMaxComparedSteps) FindEqual(plan);
  return steps_[&plan] = std::min(steps, kMaxComparedSteps + 1);
}

void Uses::FindEqual(const Plan& plan) {
  const Plan* first = aggregates_.emplace(Fingerprint(plan), &plan).first->second;
  if (first == &plan || !std::ranges::equal(InputsOf(*first), InputsOf(plan), ReadSameData)) return;
  first_like_[&plan] = first;
  ++counts_[first];
}

}  // namespace riffle::optimizer
