#include "exec/top/top_k.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include "exec/exchange_stage.h"
#include "exec/limit.h"
#include "exec/sort.h"
#include "exec/split_runs.h"
#include "exec/top/candidates.h"
#include "exec/top/scan_bound.h"
#include "plan/builders.h"

namespace riffle {
namespace {

/// For an exchange, which reads all columns, once.
class CandidateSource final : public Source {
 public:
  CandidateSource(RankContext& context, SplitRuns runs, const TopNode& node)
      : Source(runs.schema(), runs.extents()),
        context_(context),
        runs_(std::move(runs)),
        node_(node) {}

  void Read(int split, std::span<const int> /*columns*/, const BatchSink& sink) const override {
    Candidates candidates(node_.keys, node_.rows, *schema(), context_.tuning.work_bytes / 4, sink);
    runs_.Consume(split, FirstIndices(schema()->num_fields()), [&](const Batch& batch) {
      context_.comm.ThrowIfStopped();
      candidates.Add(batch);
    });
    candidates.Flush();
  }

 private:
  RankContext& context_;
  SplitRuns runs_;
  const TopNode& node_;
};

bool AreFew(const RankContext& context, int64_t rows, const arrow::Schema& schema) {
  constexpr int64_t kMostPerThread = 256 * kKiB;
  constexpr int64_t kMostOfAllThreads = 8 * kMiB;
  constexpr int64_t kUsualTextBytes = 32;
  int64_t row_bytes = 0;
  for (const ColumnType& type : TypesOf(schema)) {
    row_bytes += type.width + (type.is_variable() ? kUsualTextBytes : 0);
  }
  return rows <= kMostPerThread && rows * row_bytes <= context.common_tuning.work_bytes / 16 &&
         rows * context.comm.size() * context.most_threads <= kMostOfAllThreads;
}

}  // namespace

Pipeline Lower(Stages& stages, const TopNode& node, const Plan& plan) {
  RankContext& context = stages.context();
  if (node.rows == 0) return Lower(stages, *PlanSameColumns(LimitNode{node.input, 0}));
  if (!AreFew(context, node.rows, *plan.schema)) {
    const PlanPtr sorted = PlanSameColumns(SortNode{node.input, node.keys});
    return Lower(stages, *PlanSameColumns(LimitNode{sorted, node.rows}));
  }
  const std::string name = fmt::format("top {}({})", node.rows, Describe(node.keys, *plan.schema));
  ExchangeStage stage(stages, plan);
  if (!stage.restored()) {
    const PlanPtr bounded = WithBoundedScan(stages, node);
    Pipeline input = Lower(stages, *bounded);
    // Each run gives as many rows as are wanted, so runs are longer where those are many.
    SplitRuns runs(stages, std::move(input.source), 16 + node.rows / 64);
    input.source = std::make_unique<CandidateSource>(context, std::move(runs), node);
    input.name += " > local " + name;
    stage.Run(std::move(input), "gather", [](const Source&) {
      const auto to_one = [](const Batch& batch, uint64_t) {
        return Grouping::AllTo(batch.rows, 0, 1);
      };
      return Routing{{1}, to_one, /*resumes_midway=*/true};
    });
  }
  if (stages.only_explains()) return {stage.Explained(plan.schema), name};
  auto sorted = SortPartitions(context, plan.schema, stage.TakeStore(), node.keys);
  return {Limit(context, std::move(sorted), node.rows), name};
}

}  // namespace riffle
