#pragma once

#include "plan/plan.h"

namespace riffle {

/// Refuses buckets that the table cannot have beside these folder columns.
void CheckBuckets(const Plan& table, const std::vector<int>& folder_columns,
                  const Buckets& buckets);

/// Adds each row's bucket as a last column, and sorts by folder, bucket and the order within one.
PlanPtr PlanBuckets(const PlanPtr& input, const std::vector<int>& folder_columns,
                    const Buckets& buckets);

}  // namespace riffle
