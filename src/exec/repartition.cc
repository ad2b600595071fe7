#include "exec/repartition.h"

#include <fmt/format.h>

#include "exec/sort.h"
#include "kernels/spark_hash.h"
#include "shuffle/exchange.h"

namespace riffle {
namespace {

Router BySparkHash(const SchemaPtr& schema, const std::vector<int>& columns, uint32_t parts) {
  return [=](const Batch& batch, uint64_t /*position*/) {
    PoolVector<uint32_t> targets = SparkHashes(batch, *schema, columns);
    for (uint32_t& target : targets) {
      const int32_t remainder = static_cast<int32_t>(target) % static_cast<int32_t>(parts);
      target = remainder < 0 ? remainder + parts : remainder;
    }
    return Grouping::Of(targets, parts);
  };
}

/// Goes by a row's number in the table, so that any number of ranks gives the same parts.
Router InTurn(RankContext& context, const Source& input, uint32_t parts) {
  std::vector<int64_t> first_rows;
  int64_t rows = context.comm.PrefixSum(input.extent().rows).before;
  for (const Extent& split : input.splits()) {
    first_rows.push_back(std::exchange(rows, rows + split.rows));
  }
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
        batch_bytes_(batch_bytes) {}

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    store_->Read(split, columns, batch_bytes_, sink);
  }

  void Release(int split) override { store_->Release(split); }

 private:
  std::unique_ptr<PartitionStore> store_;
  int64_t batch_bytes_;
};

}  // namespace

std::unique_ptr<PartitionStore> Repartition(RankContext& context, Source& input, uint32_t parts,
                                            const std::vector<int>& columns) {
  const Router route =
      columns.empty() ? InTurn(context, input, parts) : BySparkHash(input.schema(), columns, parts);
  auto store = Exchange(context, input, parts, route);
  store->Seal();
  return store;
}

std::unique_ptr<Source> ReadPartitions(RankContext& context, SchemaPtr schema,
                                       std::unique_ptr<PartitionStore> store) {
  return std::make_unique<StoredSource>(std::move(schema), std::move(store),
                                        context.tuning.batch_bytes / 2);
}

Pipeline Lower(Stages& stages, const RepartitionNode& node, const Plan& plan) {
  RankContext& context = stages.context();
  const Pipeline input = Lower(stages, *node.input);
  Pipeline parts{std::make_unique<Placeholder>(plan.schema, *input.source),
                 fmt::format("read {} parts", node.parts)};
  if (!node.order_within.empty()) {
    parts.name += fmt::format(" > sort({})", Describe(node.order_within, *plan.schema));
  }
  const std::string routing =
      node.columns.empty() ? "in turn"
                           : fmt::format("murmur3({})", Describe(node.columns, *plan.schema));
  stages.End(input, "exchange " + routing, [&] {
    auto store = Repartition(context, *input.source, node.parts, node.columns);
    parts.source = node.order_within.empty()
                       ? ReadPartitions(context, plan.schema, std::move(store))
                       : SortPartitions(context, plan.schema, std::move(store), node.order_within);
  });
  return parts;
}

}  // namespace riffle
