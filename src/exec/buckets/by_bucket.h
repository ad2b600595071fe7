#pragma once

#include "exec/stages.h"

// Joins and groupings that need no exchange. Each split of their inputs, and of their result, is a
// bucket. Ranks own runs of buckets, and one thread works through each when it is read.

namespace riffle {

struct DatasetScan;

/// Collective. Lowers the inputs of a join or grouping bucket by bucket. Gives none if the plan has
/// no Bucketing, or if one bucket would keep the other threads waiting too long.
std::vector<Pipeline> LowerByBucket(Stages& stages, const Plan& plan,
                                    const std::vector<PlanPtr>& inputs);

/// A scan by bucket with a split for each. It fails if files hold other rows than their names say.
std::unique_ptr<Source> BucketsOfScan(const Stages& stages, const Plan& plan, DatasetScan scan);

/// How many pieces one thread should cut so many bytes into, to work on each in its cache.
uint32_t CountPieces(const RankContext& context, int64_t bytes);

}  // namespace riffle
