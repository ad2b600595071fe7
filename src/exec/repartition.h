#pragma once

#include <memory>
#include <vector>

#include "exec/stages.h"
#include "store/partition_store.h"

namespace riffle {

/// A store's partitions as splits, each in its original order.
std::unique_ptr<Source> ReadPartitions(RankContext& context, SchemaPtr schema,
                                       std::unique_ptr<PartitionStore> store);

Pipeline Lower(Stages& stages, const RepartitionNode& node, const Plan& plan);

}  // namespace riffle
