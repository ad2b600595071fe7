#include "exec/kept_rows.h"

#include <random>

#include "base/hash.h"
#include "exec/exchange_stage.h"
#include "exec/repartition.h"
#include "exec/saved_stages.h"
#include "plan/held_table.h"

namespace riffle {

struct CachedNode::Rows {
  std::shared_ptr<const Source> source;
};

namespace {

/// One reader's use of rows that others read too, so it releases nothing.
class Borrowed final : public Source {
 public:
  explicit Borrowed(std::shared_ptr<const Source> rows)
      : Source(rows->schema(), rows->splits()), rows_(std::move(rows)) {
    has_exact_rows_ = rows_->has_exact_rows();
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    rows_->Read(split, columns, sink);
  }

 private:
  std::shared_ptr<const Source> rows_;
};

/// Sends neighbouring splits to one of the rank's own partitions.
Routing InPlace(RankContext& context, const Source& input) {
  constexpr uint32_t kPartitionsPerThread = 8;
  const uint32_t own = kPartitionsPerThread * context.most_threads;
  const uint32_t partitions = own * context.comm.size();
  return {{partitions},
          [=, first = own * context.comm.rank(), first_position = FirstPosition(context, input),
           splits = input.splits().size()](const Batch& batch, uint64_t position) {
            const uint64_t split = (position - first_position) >> kRowInSplitBits;
            const PoolVector<uint32_t> targets(batch.rows, first + split * own / splits);
            return Grouping::Of(targets, partitions);
          }};
}

std::shared_ptr<const Source> Keep(Stages& stages, const Plan& plan, const SchemaPtr& schema,
                                   const std::function<Pipeline()>& lower) {
  ExchangeStage stage(stages, plan);
  if (!stage.restored()) {
    stage.Run(lower(), "keep", [&](const Source& rows) { return InPlace(stages.context(), rows); });
  }
  if (stages.only_explains()) return stage.Explained(schema);
  return ReadPartitions(stages.context(), schema, stage.TakeStore());
}

std::shared_ptr<const Source> Keep(Stages& stages, const Plan& plan, const Plan& input) {
  return Keep(stages, plan, plan.schema, [&] { return Lower(stages, input); });
}

}  // namespace

uint64_t NewIdentity(Communicator& comm) {
  std::random_device device;
  return comm.AllGatherValues(uint64_t{device()} << 32 | device())[0];
}

PlanPtr PlanHeld(RankContext& context, std::shared_ptr<const Source> source, bool may_change,
                 uint64_t identity) {
  const Extent all = TotalExtent(context, *source);
  const SchemaPtr schema = source->schema();
  return std::make_shared<Plan>(
      HeldNode{std::make_shared<HeldTable>(std::move(source), all, may_change, identity)}, schema,
      may_change ? "the program's data" : "kept rows");
}

PlanPtr PlanKept(Stages& stages, const Plan& plan, const SchemaPtr& schema,
                 const std::function<Pipeline()>& lower) {
  Communicator& comm = stages.context().comm;
  const uint64_t identity =
      stages.saved() != nullptr
          ? Mix(Fingerprint(plan)) + comm.AllGatherValues(stages.saved()->NoteInputsOf(plan))[0]
          : NewIdentity(comm);
  return PlanHeld(stages.context(), Keep(stages, plan, schema, lower), /*may_change=*/false,
                  identity);
}

Pipeline Lower(Stages& stages, const SharedNode& node, const Plan& plan) {
  std::shared_ptr<const Source>& rows = stages.shared[&plan];
  if (!rows) rows = Keep(stages, plan, *node.input);
  return {std::make_unique<Borrowed>(rows), "read kept rows"};
}

Pipeline Lower(Stages& stages, const CachedNode& node, const Plan& plan) {
  std::shared_ptr<CachedNode::Rows> rows = *node.rows;
  if (!rows) rows = std::make_shared<CachedNode::Rows>(Keep(stages, plan, *node.definition));
  if (!stages.only_explains()) *node.rows = rows;
  return {std::make_unique<Borrowed>(rows->source), "read cached " + plan.name};
}

Pipeline Lower(Stages& /*stages*/, const HeldNode& node, const Plan& plan) {
  return {std::make_unique<Borrowed>(node.table->source), "read " + plan.name};
}

}  // namespace riffle
