#pragma once

#include <memory>
#include <vector>

#include "exec/stages.h"
#include "store/partition_store.h"

namespace riffle {

/// Sends each row to the part that Spark would give it by `columns`; without any, deals the rows
/// out in turn. Collective. Returns this rank's parts, sealed.
std::unique_ptr<PartitionStore> Repartition(RankContext& context, Source& input, uint32_t parts,
                                            const std::vector<int>& columns);

/// A store's partitions as splits, each in its original order.
std::unique_ptr<Source> ReadPartitions(RankContext& context, SchemaPtr schema,
                                       std::unique_ptr<PartitionStore> store);

Pipeline Lower(Stages& stages, const RepartitionNode& node, const Plan& plan);

}  // namespace riffle
