#pragma once

#include "plan/plan.h"

namespace riffle {

/// How a plan's rows can be had bucket by bucket, with no exchange.
struct Bucketing {
  int count = 0;  ///< 0 if they cannot. Any divisor of it will do as well.

  /// Lists of columns. Spark's hash of each, modulo the count, is a row's bucket.
  std::vector<std::vector<int>> keys;
};

/// A scan has buckets if its table does and every file's name tells its own. They last through
/// steps that work row by row, and through joins and groupings whose keys include theirs.
Bucketing BucketingOf(const Plan& plan);

}  // namespace riffle
