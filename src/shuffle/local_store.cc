#include "shuffle/local_store.h"

#include "columns/rebatcher.h"

namespace riffle {

std::unique_ptr<PartitionStore> StoreLocally(RankContext& context, const arrow::Schema& schema,
                                             uint32_t partitions, const Router& route,
                                             int64_t own_bytes,
                                             const std::function<void(const BatchSink&)>& read) {
  auto store = std::make_unique<PartitionStore>(context, schema, 0, partitions, own_bytes);
  uint64_t position = 0;
  Rebatcher rebatcher(context.tuning, [&](const Batch& batch) {
    const Grouping grouping = route(batch, position);
    if (!grouping.groups.empty()) store->Add(Block::Encode(batch, grouping, position));
    position += batch.rows;
  });
  read([&](Batch batch) { rebatcher.Add(std::move(batch)); });
  rebatcher.Flush();
  return store;
}

}  // namespace riffle
