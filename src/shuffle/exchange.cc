#include "shuffle/exchange.h"

#include <arrow/type.h>

#include "base/activity.h"
#include "base/error.h"
#include "base/fault_point.h"
#include "columns/rebatcher.h"
#include "comm/block_exchange.h"
#include "shuffle/local_store.h"

namespace riffle {

uint64_t FirstPosition(RankContext& context, const Source& source) {
  constexpr int64_t kMostSplits = int64_t{1} << (64 - kRowInSplitBits);
  const auto [before, total] = context.comm.PrefixSum(source.splits().size());
  if (total > kMostSplits) Fail("the input has {} splits; the limit is {}", total, kMostSplits);
  return SplitPosition(0, before);
}

Extent TotalExtent(RankContext& context, const Source& source) {
  Extent total;
  for (const Extent& share : context.comm.AllGatherValues(source.extent())) total += share;
  return total;
}

uint32_t ChoosePartitionCount(const RankContext& context, int64_t bytes) {
  const Tuning& tuning = context.common_tuning;
  const int ranks = context.comm.size();
  const int64_t in_cache = CeilDiv(bytes, tuning.partition_bytes);
  // Small fragments cost less than the extra pass over partitions that outgrow a thread's memory.
  const int64_t in_memory = CeilDiv(bytes, tuning.work_bytes / 12);
  const int64_t wanted = std::max({std::min(in_cache, tuning.most_partitions),
                                   std::min(in_memory, 4 * tuning.most_partitions), int64_t{1}});
  const int64_t step = ranks * (wanted > 1 ? context.most_threads : 1);
  return CeilDiv(wanted, step) * step;
}

std::unique_ptr<PartitionStore> NewOwnedStore(RankContext& context, std::vector<ColumnType> types,
                                              uint32_t partitions, std::optional<File> durable) {
  const Communicator& comm = context.comm;
  const uint32_t first = FirstPartitionOf(comm.rank(), comm.size(), partitions);
  const uint32_t end = FirstPartitionOf(comm.rank() + 1, comm.size(), partitions);
  return std::make_unique<PartitionStore>(context, std::move(types), first, end - first,
                                          context.tuning.work_bytes / 16 * context.threads,
                                          std::move(durable));
}

std::unique_ptr<PartitionStore> Exchange(RankContext& context, Source& source, uint32_t partitions,
                                         const Router& route) {
  auto store = NewOwnedStore(context, TypesOf(*source.schema()), partitions, std::nullopt);
  ExchangeSplits(context, source, partitions, route, *store, [](int /*split*/) { return true; });
  return store;
}

void ExchangeSplits(RankContext& context, Source& source, uint32_t partitions, const Router& route,
                    PartitionStore& store, const std::function<bool(int split)>& takes) {
  const int ranks = context.comm.size();
  const auto first_of = [&](int rank) { return FirstPartitionOf(rank, ranks, partitions); };
  const int own = context.comm.rank();
  const std::vector<int> columns = FirstIndices(source.schema()->num_fields());
  const uint64_t first_position = FirstPosition(context, source);

  const auto produce = [&](int64_t split, const BlockSender& send) {
    if (!takes(split)) return source.Release(split);
    uint64_t position = SplitPosition(first_position, split);
    Rebatcher rebatcher(context.tuning, [&](const Batch& batch) {
      const activity::Scope exchanging(activity::kExchange);
      context.counters[kRowsIn] += batch.rows;
      const Grouping grouping = route(batch, position);
      for (const Grouping::Group& group : grouping.groups) {
        context.counters[kRowsOut] += group.count;
      }
      const BlockEncoder encoder(batch, grouping, position);
      const auto groups_from = [&](int rank) {
        return std::ranges::lower_bound(grouping.groups, first_of(rank), {},
                                        &Grouping::Group::partition);
      };
      // Each rank starts with its successor, so that they do not all send to the same one at once.
      for (int step = 1; step <= ranks; ++step) {
        const int rank = (own + step) % ranks;
        const std::span groups(groups_from(rank), groups_from(rank + 1));
        if (!groups.empty()) send(rank, encoder.Encode(groups));
      }
      position += batch.rows;
    });
    source.Read(split, columns, [&](Batch batch) { rebatcher.Add(std::move(batch)); });
    rebatcher.Flush();
    source.Release(split);
    FaultPoint("split-sent");
  };
  ExchangeBlocks(context, source.splits().size(), produce,
                 [&](const Buffer& block) { store.Add(block); });
}

std::unique_ptr<PartitionStore> Subdivide(RankContext& context, const SchemaPtr& schema,
                                          const PartitionStore& store, int partition,
                                          uint32_t partitions, const Router& route) {
  auto pieces = StoreLocally(context, *schema, partitions, route, context.tuning.work_bytes / 2,
                             [&](const BatchSink& sink) {
                               store.Read(partition, FirstIndices(schema->num_fields()),
                                          context.tuning.batch_bytes, sink);
                             });
  pieces->ShrinkTo(0);  // The thread needs its memory to work on the pieces.
  pieces->Seal();
  return pieces;
}

}  // namespace riffle
