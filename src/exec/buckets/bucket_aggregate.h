#pragma once

#include "columns/source.h"
#include "comm/rank_context.h"
#include "expr/aggregate/aggregates.h"

namespace riffle {

/// Finishes the groups of each split of `states`, which AggregateLocally made of one bucket.
std::unique_ptr<Source> AggregateBuckets(RankContext& context, std::unique_ptr<Source> states,
                                         const Aggregates& aggregates, SchemaPtr keys_and_results);

}  // namespace riffle
