#include "exec/sort.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include "columns/take.h"
#include "exec/exchange_stage.h"
#include "io/table_file.h"
#include "kernels/sort_rows.h"
#include "shuffle/exchange.h"
#include "shuffle/range_router.h"

namespace riffle {
namespace {

class SortedSource final : public Source {
 public:
  SortedSource(RankContext& context, SchemaPtr schema, std::unique_ptr<PartitionStore> store,
               std::vector<SortKey> keys)
      : Source(std::move(schema), store->extents()),
        context_(context),
        store_(std::move(store)),
        keys_(std::move(keys)) {
    has_exact_rows_ = true;
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    ReadSorted(*store_, split, columns, sink);
  }

  void Release(int split) override { store_->Release(split); }

 private:
  void ReadSorted(const PartitionStore& store, int partition, std::span<const int> columns,
                  const BatchSink& sink) const {
    constexpr int64_t kFewRows = 16;  // So few cannot be cut smaller, however large they are.
    constexpr int64_t kMostPieces = 64;
    const Extent extent = store.extents()[partition];
    const int64_t needed_bytes = extent.bytes + extent.rows * kSortBytesPerRow;
    const int64_t usable_bytes = context_.tuning.work_bytes / 2;  // The rest is the writer's.
    if (needed_bytes <= usable_bytes || extent.rows <= kFewRows) {
      return store.Read(partition, FirstIndices(schema()->num_fields()), INT64_MAX,
                        [&](const Batch& rows) { EmitSorted(rows, extent, columns, sink); });
    }
    const auto count = std::min(4 * CeilDiv(needed_bytes, usable_bytes), kMostPieces);
    const auto pieces = Subdivide(context_, schema(), store, partition, count,
                                  RangeRouter(context_, schema(), store, partition, keys_, count));
    for (int piece = 0; piece < pieces->size(); ++piece) {
      ReadSorted(*pieces, piece, columns, sink);
      pieces->Release(piece);
    }
  }

  void EmitSorted(const Batch& rows, const Extent& extent, std::span<const int> columns,
                  const BatchSink& sink) const {
    const PoolVector<uint32_t> order = SortRows(KeysOf(rows, *schema(), keys_));
    const Batch wanted = rows.Select(columns);
    const int64_t step = RowsPerBatch(extent, rows.rows, context_.tuning);
    for (int64_t begin = 0; begin < rows.rows; begin += step) {
      sink(Take(wanted, Rows(order).subspan(begin, std::min(step, rows.rows - begin))));
    }
  }

  RankContext& context_;
  std::unique_ptr<PartitionStore> store_;
  std::vector<SortKey> keys_;
};

}  // namespace

std::unique_ptr<Source> Sort(RankContext& context, Source& input, const std::vector<SortKey>& keys,
                             uint32_t partitions) {
  auto store = Exchange(context, input, partitions, RangeRouter(context, input, keys, partitions));
  store->Seal();
  return SortPartitions(context, input.schema(), std::move(store), keys);
}

std::unique_ptr<Source> SortPartitions(RankContext& context, SchemaPtr schema,
                                       std::unique_ptr<PartitionStore> store,
                                       const std::vector<SortKey>& keys) {
  return std::make_unique<SortedSource>(context, std::move(schema), std::move(store), keys);
}

Pipeline Lower(Stages& stages, const SortNode& node, const Plan& plan) {
  RankContext& context = stages.context();
  const SchemaPtr& schema = node.input->schema;
  const std::string keys = Describe(node.keys, *schema);
  ExchangeStage stage(stages, plan);
  if (!stage.restored()) {
    Pipeline input = Lower(stages, *node.input);
    const uint32_t count = ChoosePartitionCount(context, TotalExtent(context, *input.source).bytes);
    input.details.push_back(fmt::format("{} partition(s)", count));
    stage.Run(std::move(input), fmt::format("exchange range({})", keys), [&](const Source& rows) {
      std::optional<Decisions> ranges = stage.unfinished();
      if (!ranges) ranges = {count, ChooseRanges(context, rows, node.keys, count)};
      return Routing{*ranges, RangeRouter(schema, node.keys, ranges->partitions, ranges->bytes),
                     /*resumes_midway=*/true};
    });
  }
  return {stages.only_explains() ? stage.Explained(schema)
                                 : SortPartitions(context, schema, stage.TakeStore(), node.keys),
          fmt::format("sort({})", keys)};
}

}  // namespace riffle
