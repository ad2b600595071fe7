#include "exec/repartition.h"

#include <fmt/format.h>

#include "exec/exchange_stage.h"
#include "exec/project.h"
#include "exec/sort.h"
#include "kernels/spark_hash.h"
#include "shuffle/exchange.h"

namespace riffle {
namespace {

Router BySparkHash(const SchemaPtr& schema, const std::vector<int>& columns, uint32_t parts) {
  return [=](const Batch& batch, uint64_t /*position*/) {
    return Grouping::Of(SparkPartitions(batch, *schema, columns, parts), parts);
  };
}

/// Goes by a row's number in the table, so that any number of ranks gives the same parts.
Router InTurn(RankContext& context, const Source& input, uint32_t parts) {
  if (parts == 1) {
    return
        [](const Batch& batch, uint64_t /*position*/) { return Grouping::AllTo(batch.rows, 0, 1); };
  }
  const std::vector<int64_t> first_rows = FirstRowNumbers(context, input);
  return [=, first_position = FirstPosition(context, input)](const Batch& batch,
                                                             uint64_t position) {
    const uint64_t split = (position - first_position) >> kRowInSplitBits;
    uint32_t next = (first_rows[split] + position - SplitPosition(first_position, split)) % parts;
    PoolVector<uint32_t> targets(batch.rows);
    for (uint32_t& target : targets) target = std::exchange(next, next + 1 == parts ? 0 : next + 1);
    return Grouping::Of(targets, parts);
  };
}

class StoredSource final : public Source {
 public:
  StoredSource(SchemaPtr schema, std::unique_ptr<PartitionStore> store, int64_t batch_bytes)
      : Source(std::move(schema), store->extents()),
        store_(std::move(store)),
        batch_bytes_(batch_bytes) {
    has_exact_rows_ = true;
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    store_->Read(split, columns, batch_bytes_, sink);
  }

  void Release(int split) override { store_->Release(split); }

 private:
  std::unique_ptr<PartitionStore> store_;
  int64_t batch_bytes_;
};

}  // namespace

std::unique_ptr<Source> ReadPartitions(RankContext& context, SchemaPtr schema,
                                       std::unique_ptr<PartitionStore> store) {
  return std::make_unique<StoredSource>(std::move(schema), std::move(store),
                                        context.tuning.batch_bytes / 2);
}

Pipeline Lower(Stages& stages, const RepartitionNode& node, const Plan& plan) {
  RankContext& context = stages.context();
  ExchangeStage stage(stages, plan);
  if (!stage.restored()) {
    const std::string sink =
        node.columns.empty()
            ? "exchange in turn"
            : fmt::format("exchange murmur3({})", Describe(node.columns, *plan.schema));
    stage.Run(Lower(stages, *node.input), sink, [&](const Source& rows) {
      const uint32_t wanted = node.parts > 0
                                  ? node.parts
                                  : ChoosePartitionCount(context, TotalExtent(context, rows).bytes);
      const Decisions parts = stage.unfinished().value_or(Decisions{wanted});
      return Routing{parts,
                     node.columns.empty()
                         ? InTurn(context, rows, parts.partitions)
                         : BySparkHash(plan.schema, node.columns, parts.partitions),
                     /*resumes_midway=*/true};
    });
  }
  Pipeline parts{.name = node.parts > 0 ? fmt::format("read {} parts", node.parts) : "read parts"};
  if (!node.order_within.empty()) {
    parts.name += fmt::format(" > sort({})", Describe(node.order_within, *plan.schema));
  }
  if (stages.only_explains()) {
    parts.source = stage.Explained(plan.schema);
  } else if (node.order_within.empty()) {
    parts.source = ReadPartitions(context, plan.schema, stage.TakeStore());
  } else {
    parts.source = SortPartitions(context, plan.schema, stage.TakeStore(), node.order_within);
  }
  return parts;
}

}  // namespace riffle
