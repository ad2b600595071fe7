#pragma once

#include "expr/aggregate/aggregates.h"
#include "store/partition_store.h"

namespace riffle {

/// The results of the states that KeyRouter has sent to a store, as one of `partitions` partitions
/// each. A partition's states are merged when it is read; if its groups do not fit a thread's
/// memory, it is cut again first.
std::unique_ptr<Source> AggregatePartitions(RankContext& context,
                                            std::unique_ptr<PartitionStore> store,
                                            uint32_t partitions, const Aggregates& aggregates,
                                            SchemaPtr keys_and_states, SchemaPtr keys_and_results);

}  // namespace riffle
