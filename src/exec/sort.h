#pragma once

#include <memory>
#include <vector>

#include "exec/stages.h"
#include "kernels/key_column.h"
#include "store/partition_store.h"

namespace riffle {

/// A stable sample-sort. Collective: it runs the exchange. Each split of the result is a range of
/// keys, which is sorted when it is read; one too large for a thread's memory is cut again first.
std::unique_ptr<Source> Sort(RankContext& context, Source& input, const std::vector<SortKey>& keys,
                             uint32_t partitions);

/// A sealed store's partitions as splits, each sorted on its own.
std::unique_ptr<Source> SortPartitions(RankContext& context, SchemaPtr schema,
                                       std::unique_ptr<PartitionStore> store,
                                       const std::vector<SortKey>& keys);

Pipeline Lower(Stages& stages, const SortNode& node, const Plan& plan);

}  // namespace riffle
