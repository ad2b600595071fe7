#include "exec/map_batches.h"

#include <arrow/type.h>

#include "exec/transform.h"

namespace riffle {
namespace {

class MappedSource final : public Transform {
 public:
  MappedSource(const RankContext& context, std::unique_ptr<Source> rows, MapBatchesNode node,
               SchemaPtr output)
      : Transform(std::move(rows), std::move(output)), context_(context), node_(std::move(node)) {}

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    input().Read(split, FirstIndices(input().schema()->num_fields()), [&](const Batch& batch) {
      context_.comm.ThrowIfStopped();
      const Batch made = node_.map(batch).Select(columns);
      const int64_t step = context_.tuning.batch_rows;
      for (int64_t first = 0; first < made.rows; first += step) {
        sink(made.Slice(first, std::min(step, made.rows - first)));
      }
    });
  }

 private:
  const RankContext& context_;
  MapBatchesNode node_;
};

}  // namespace

Pipeline Lower(Stages& stages, const MapBatchesNode& node, const Plan& plan) {
  Pipeline pipeline = Lower(stages, *node.input);
  pipeline.source = std::make_unique<MappedSource>(stages.context(), std::move(pipeline.source),
                                                   node, plan.schema);
  pipeline.name += " > " + node.name;
  return pipeline;
}

}  // namespace riffle
