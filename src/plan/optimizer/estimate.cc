#include "plan/optimizer/estimate.h"

#include "plan/optimizer/estimator.h"
#include "plan/optimizer/rules.h"

namespace riffle {

Extent EstimateExtent(const Plan& plan) {
  constexpr double kMax = 1e18;
  const optimizer::Query query = optimizer::FromPlan(std::make_shared<Plan>(plan));
  const optimizer::Estimator estimator(query);
  const double rows = estimator.Rows(*query.root);
  double width = 0;
  for (const optimizer::Id id : query.outputs) width += estimator.BytesPerValue(*query.root, id);
  return {static_cast<int64_t>(std::min(rows, kMax)),
          static_cast<int64_t>(std::min(rows * width, kMax))};
}

}  // namespace riffle
