#pragma once

#include <functional>
#include <memory>

#include "columns/source.h"
#include "comm/rank_context.h"
#include "kernels/grouping.h"
#include "store/partition_store.h"

namespace riffle {

/// A row's position orders it within its table: the number of its split among all ranks' splits,
/// then its row in that split.
constexpr int kRowInSplitBits = 40;

/// Collective. The position of the first row of this rank's first split.
uint64_t FirstPosition(RankContext& context, const Source& source);

constexpr uint64_t SplitPosition(uint64_t first_position, uint64_t split) {
  return first_position + (split << kRowInSplitBits);
}

/// Says where the rows of a batch go. Row i is at `position` + i. Must be thread-safe.
using Router = std::function<Grouping(const Batch& batch, uint64_t position)>;

/// Collective. The extent of a whole table.
Extent TotalExtent(RankContext& context, const Source& source);

/// How many partitions suit `bytes` of rows: the same number for each rank, and one for each
/// thread.
uint32_t ChoosePartitionCount(const RankContext& context, int64_t bytes);

/// The first of the contiguous partitions that `rank` owns.
inline uint32_t FirstPartitionOf(int rank, int ranks, uint32_t partitions) {
  return ShareBegin(partitions, ranks, rank);
}

/// Routes all rows of a table to the ranks that own their partitions, and returns this rank's.
///   split -> even batches -> route -> a block for each rank ==> the owner's store
/// Collective: every rank calls it with the same count, including ranks with no rows.
/// Releases the source's splits. The store is not yet sealed.
std::unique_ptr<PartitionStore> Exchange(RankContext& context, Source& source, uint32_t partitions,
                                         const Router& route);

/// The two steps of Exchange, for a stage that is saved. `takes` is asked just before each split.
std::unique_ptr<PartitionStore> NewOwnedStore(RankContext& context, std::vector<ColumnType> types,
                                              uint32_t partitions, std::optional<File> durable);
void ExchangeSplits(RankContext& context, Source& source, uint32_t partitions, const Router& route,
                    PartitionStore& store, const std::function<bool(int split)>& takes);

/// An exchange within one thread, for a partition that has to be cut smaller. Returns a sealed
/// store.
std::unique_ptr<PartitionStore> Subdivide(RankContext& context, const SchemaPtr& schema,
                                          const PartitionStore& store, int partition,
                                          uint32_t partitions, const Router& route);

}  // namespace riffle
