#pragma once

#include "expr/aggregate_call.h"

// A percentile needs only the values at a few ranks. Given the ranks, a group of any size comes
// down to those few.

namespace riffle {

bool IsPercentile(const AggregateCall& call);

/// How many times a row counts, or null if each counts once. The value is the first argument.
ExprPtr WeightOf(const AggregateCall& percentile);

/// Where a value stands in its group, in ascending order. All are BIGINT.
struct ValueRanks {
  ExprPtr weight;
  ExprPtr last;   ///< The weight of all values up to and including this one.
  ExprPtr total;  ///< The weight of the group.
};

/// The same percentile of distinct values whose ranks are known. It keeps only a few of them.
AggregateCall OfRankedValues(const AggregateCall& percentile, const ExprPtr& value,
                             const ValueRanks& ranks);

}  // namespace riffle
