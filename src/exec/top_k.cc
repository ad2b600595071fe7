#include "exec/top_k.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include "columns/take.h"
#include "exec/exchange_stage.h"
#include "exec/limit.h"
#include "exec/sort.h"
#include "exec/split_runs.h"
#include "kernels/range_classifier.h"
#include "kernels/sort_rows.h"
#include "plan/builders.h"

namespace riffle {
namespace {

/// Passes on some rows of a stream, among which are its best. Rows that tie stay in order.
class Candidates {
 public:
  Candidates(const TopNode& node, const arrow::Schema& schema, int64_t most_bytes,
             const BatchSink& sink)
      : node_(node), schema_(schema), most_bytes_(most_bytes), sink_(sink) {}

  void Add(const Batch& batch) {
    const Batch rows = Best(bar_ ? Take(batch, RowsBeforeBar(batch)) : batch);
    if (rows.rows == 0) return;
    held_rows_ += rows.rows;
    held_bytes_ += held_.emplace_back(Compacted(rows)).ByteSize();
    if (held_rows_ >= (bar_ ? 2 : 1) * node_.rows || held_bytes_ > most_bytes_) Prune();
    if (held_bytes_ > most_bytes_ / 2) Flush();
  }

  void Flush() {
    if (!held_.empty()) sink_(Best(Concatenate(held_)));
    held_.clear();
    held_rows_ = held_bytes_ = 0;
  }

 private:
  Keys KeysIn(const Batch& batch) const { return KeysOf(batch, schema_, node_.keys); }

  /// Sorts only if it has to choose.
  Batch Best(const Batch& batch) const {
    if (batch.rows < node_.rows) return batch;
    return Take(batch, Rows(SortRows(KeysIn(batch))).first(node_.rows));
  }

  void Prune() {
    held_ = {Compacted(Best(Concatenate(held_)))};
    held_rows_ = held_[0].rows;
    held_bytes_ = held_[0].ByteSize();
    if (held_rows_ < node_.rows) return;
    const Keys last = KeysIn(Compacted(held_[0].Slice(held_rows_ - 1, 1)));
    last[0].LoadWords(0, nullptr, 1, &bar_word_, NullWord());
    bar_.emplace(last, std::vector<uint64_t>{0});
  }

  uint64_t NullWord() const { return node_.keys[0].nulls_first ? 0 : UINT64_MAX; }

  /// The first word of the first key rules out most rows.
  PoolVector<uint32_t> RowsBeforeBar(const Batch& batch) const {
    Keys keys = KeysIn(batch);
    PoolVector<uint64_t> words(batch.rows);
    keys[0].LoadWords(0, nullptr, batch.rows, words.data(), NullWord());
    PoolVector<uint32_t> rows(batch.rows);
    size_t count = 0;
    for (uint32_t row = 0; row < words.size(); count += words[row++] <= bar_word_) {
      rows[count] = row;
    }
    rows.resize(count);
    if (rows.empty()) return rows;

    for (KeyColumn& key : keys) key.values = Take(key.values, rows);
    const PoolVector<uint32_t> is_after = bar_->Classify(keys, 1);
    count = 0;
    for (size_t i = 0; i < rows.size(); count += is_after[i++] == 0) rows[count] = rows[i];
    rows.resize(count);
    return rows;
  }

  const TopNode& node_;
  const arrow::Schema& schema_;
  int64_t most_bytes_;
  const BatchSink& sink_;

  std::vector<Batch> held_;
  int64_t held_rows_ = 0;
  int64_t held_bytes_ = 0;
  std::optional<RangeClassifier> bar_;  // The worst of the best rows, once there are enough.
  uint64_t bar_word_ = 0;
};

/// For an exchange, which reads all columns, once.
class CandidateSource final : public Source {
 public:
  CandidateSource(RankContext& context, SplitRuns runs, const TopNode& node)
      : Source(runs.schema(), runs.extents()),
        context_(context),
        runs_(std::move(runs)),
        node_(node) {}

  void Read(int split, std::span<const int> /*columns*/, const BatchSink& sink) const override {
    Candidates candidates(node_, *schema(), context_.tuning.work_bytes / 4, sink);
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
    Pipeline input = Lower(stages, *node.input);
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
