#include "exec/window/rank_limit.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include "columns/take.h"
#include "exec/aggregate/group_index.h"
#include "exec/aggregate/group_keys.h"
#include "exec/kept_rows.h"
#include "exec/split_runs.h"
#include "exec/window/window.h"
#include "expr/types.h"
#include "expr/window/window_functions.h"
#include "plan/builders.h"
#include "plan/optimizer/estimate.h"

namespace riffle {
namespace {

constexpr int64_t kMostRanks = 100;

struct RankLimit {
  WindowNode window;
  int64_t ranks;
  bool is_dense;
};

/// Remembers the first words of the best order keys that each partition has had so far. A row
/// with enough better ones before it cannot reach the limit.
class Leaders {
 public:
  Leaders(const RankLimit& limit, const arrow::Schema& schema) : limit_(limit), schema_(schema) {
    std::vector<ColumnType> types;
    types.reserve(limit.window.partition.size());
    for (const int key : limit.window.partition) {
      types.push_back(TypeOf(*schema.field(key)->type()));
    }
    if (!types.empty()) index_.emplace(types);
  }

  PoolVector<uint32_t> Contenders(const Batch& batch) {
    constexpr size_t kAhead = 16;
    const PoolVector<uint32_t> groups = GroupsOf(batch);
    const size_t ranks = limit_.ranks;
    best_.resize((index_ ? index_->size() : 1) * ranks, UINT64_MAX);
    const KeyColumn key = KeysOf(batch, schema_, std::span(limit_.window.order).first(1))[0];
    PoolVector<uint64_t> words(batch.rows);
    key.LoadWords(0, nullptr, batch.rows, words.data(), key.nulls_first ? 0 : UINT64_MAX);

    PoolVector<uint32_t> rows;
    rows.reserve(batch.rows);
    for (size_t row = 0; row < words.size(); ++row) {
      __builtin_prefetch(
          &best_[groups[std::min(row + kAhead, words.size() - 1)] * ranks + ranks - 1]);
      const std::span best(&best_[groups[row] * ranks], ranks);
      if (words[row] > best.back()) continue;
      rows.push_back(row);
      if (limit_.is_dense && std::ranges::binary_search(best, words[row])) continue;
      size_t place = ranks - 1;
      for (; place > 0 && best[place - 1] > words[row]; --place) best[place] = best[place - 1];
      best[place] = words[row];
    }
    return rows;
  }

  int64_t ByteSize() const {
    return best_.capacity() * sizeof(uint64_t) + (index_ ? index_->ByteSize() : 0);
  }

 private:
  PoolVector<uint32_t> GroupsOf(const Batch& batch) {
    if (!index_) return PoolVector<uint32_t>(batch.rows, 0);
    Batch keys{batch.rows, {}};
    for (const int key : limit_.window.partition) {
      keys.columns.push_back(CanonicalKey(batch.columns[key], schema_.field(key)->type()));
    }
    return index_->Add(keys);
  }

  const RankLimit& limit_;
  const arrow::Schema& schema_;
  std::optional<GroupIndex> index_;
  PoolVector<uint64_t> best_;  // In order, for each partition.
};

/// For an exchange, which reads all columns, once.
class ContenderSource final : public Source {
 public:
  ContenderSource(RankContext& context, SplitRuns runs, RankLimit limit)
      : Source(runs.schema(), runs.extents()),
        context_(context),
        runs_(std::move(runs)),
        limit_(std::move(limit)) {}

  void Read(int split, std::span<const int> /*columns*/, const BatchSink& sink) const override {
    const int64_t most_bytes = context_.tuning.work_bytes / 4;
    // Each row may add a partition.
    const int64_t step = std::clamp<int64_t>(most_bytes / (64 + 16 * limit_.ranks), 16, 32 * kKiB);
    std::optional<Leaders> leaders;
    runs_.Consume(split, FirstIndices(schema()->num_fields()), [&](const Batch& batch) {
      context_.comm.ThrowIfStopped();
      for (int64_t begin = 0; begin < batch.rows; begin += step) {
        if (!leaders || leaders->ByteSize() > most_bytes) leaders.emplace(limit_, *schema());
        const Batch slice = batch.Slice(begin, std::min(step, batch.rows - begin));
        const PoolVector<uint32_t> rows = leaders->Contenders(slice);
        // A few rows must not keep their whole pages alive while they wait for more.
        if (!rows.empty()) sink(Compacted(Take(slice, rows)));
      }
    });
  }

 private:
  RankContext& context_;
  SplitRuns runs_;
  RankLimit limit_;
};

/// The greatest value of column `column` that satisfies `term`, if that has the usual form.
std::optional<int64_t> BoundOf(const Expr& term, int column) {
  for (const int side : {0, 1}) {
    const bool is_strict = IsCall(term, side == 0 ? "<" : ">");
    if (!is_strict && !IsCall(term, side == 0 ? "<=" : ">=") && !IsCall(term, "=")) continue;
    const Expr& rank = *term.args[side];
    const Expr& bound = *term.args[1 - side];
    if (rank.kind == Expr::kColumn && rank.index == column && bound.kind == Expr::kLiteral &&
        IsInteger(bound.type) && !bound.value.IsNull(0)) {
      return std::max<int64_t>(IntegerOf(bound), 0) - (is_strict ? 1 : 0);
    }
  }
  return std::nullopt;
}

/// Column i of what `condition` reads is column columns[i] of the window's result.
std::optional<RankLimit> LimitOf(const WindowNode& window, const std::vector<int>& columns,
                                 const ExprPtr& condition) {
  // Other functions depend on the rows that come later.
  const auto looks_back = [](const WindowCall& call) {
    const std::optional<Ranking> ranking = RankingOf(call);
    return ranking == Ranking::kRowNumber || ranking == Ranking::kRank ||
           ranking == Ranking::kDenseRank;
  };
  if (window.order.empty() || !std::ranges::all_of(window.calls, looks_back)) return std::nullopt;
  const int first_call = window.input->schema->num_fields();
  for (const ExprPtr& term : Conjuncts(condition)) {
    for (const int column : ColumnsOf({term})) {
      const std::optional<int64_t> ranks = BoundOf(*term, column);
      if (columns[column] < first_call || !ranks || *ranks < 1 || *ranks > kMostRanks) continue;
      const WindowCall& call = window.calls[columns[column] - first_call];
      return RankLimit{window, *ranks, RankingOf(call) == Ranking::kDenseRank};
    }
  }
  return std::nullopt;
}

/// Each thread keeps a few times the limit of a partition, so partitions must be much longer.
bool Pays(RankContext& context, const RankLimit& limit) {
  constexpr int64_t kLeastRowsPerRank = 24;
  const PlanPtr& input = limit.window.input;
  const int64_t groups = EstimateGroups(context, input, PartitionKeys(limit.window));
  return EstimateExtent(*input).rows / groups >= kLeastRowsPerRank * limit.ranks;
}

}  // namespace

PlanPtr WithoutLowRanks(Stages& stages, const FilterNode& filter, const Plan& plan) {
  const std::optional<std::vector<int>> picked = PickedColumns(*filter.input);
  const Plan& below = picked ? *filter.input->As<ProjectNode>()->input : *filter.input;
  const auto* window = below.As<WindowNode>();
  if (window == nullptr) return filter.input;
  const std::vector<int> columns = picked.value_or(FirstIndices(below.schema->num_fields()));
  const std::optional<RankLimit> limit = LimitOf(*window, columns, filter.condition);
  if (!limit || !Pays(stages.context(), *limit)) return filter.input;

  WindowNode shorter = *window;
  shorter.input = PlanKept(stages, plan, window->input->schema, [&] {
    Pipeline input = Lower(stages, *window->input);
    input.source = std::make_unique<ContenderSource>(
        stages.context(), SplitRuns(stages, std::move(input.source), INT64_MAX), *limit);
    input.name += fmt::format(" > local top {} by partition", limit->ranks);
    return input;
  });
  PlanPtr ranked = std::make_shared<Plan>(std::move(shorter), below.schema, below.name);
  if (!picked) return ranked;
  return std::make_shared<Plan>(ProjectNode{ranked, filter.input->As<ProjectNode>()->columns},
                                filter.input->schema, filter.input->name);
}

}  // namespace riffle
