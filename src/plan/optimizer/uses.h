#pragma once

#include <map>

#include "plan/plan.h"

namespace riffle::optimizer {

/// Counts the uses of each subplan, taking equal aggregates for one.
class Uses {
 public:
  explicit Uses(const Plan& root) { Count(root); }

  const Plan* FirstLike(const Plan& plan) const;
  bool IsRepeated(const Plan& plan) const { return counts_.at(FirstLike(plan)) > 1; }

 private:
  /// Gives the number of steps, with each use counted, up to just over what is ever compared.
  int Count(const Plan& plan);
  void FindEqual(const Plan& plan);

  std::map<const Plan*, int> counts_;
  std::map<const Plan*, int> steps_;
  std::map<const Plan*, const Plan*> first_like_;
  std::map<uint64_t, const Plan*> aggregates_;
};

}  // namespace riffle::optimizer
