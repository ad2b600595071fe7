#include "exec/aggregate/local_aggregation.h"

#include <deque>

#include <arrow/type.h>

#include "columns/take.h"
#include "exec/aggregate/group_keys.h"
#include "exec/aggregate/group_table.h"
#include "expr/evaluate.h"

namespace riffle {
namespace {

/// Rows that are evaluated and added at once: their columns stay in the L2 cache.
constexpr int64_t kChunkRows = 16 * kKiB;

/// A table with fewer groups is so quick that it needs no justifying.
constexpr int64_t kFewGroups = 24 * kKiB;

/// Rows to pass on for each that went into a table in vain.
constexpr int64_t kPassedPerAbsorbed = 64;

struct Settings {
  const Aggregates& aggregates;
  std::vector<ColumnType> key_types;
  int64_t most_bytes;
  double least_hit_rate;  ///< At which a table pays, or a hot key would burden its partition.
};

/// One branch of one run. It fills a table; when that does not pay, it passes rows on for a while,
/// merging only neighbours, and then tries again.
class Reducer {
 public:
  Reducer(const Settings& settings, const Exprs& branch, int64_t expected_rows,
          const BatchSink& sink)
      : settings_(settings), branch_(branch), rows_left_(expected_rows), sink_(sink) {}

  void Add(const Batch& batch) {
    // Wide keys and long lists fill a table quickly, so a small one is checked more often.
    const int64_t state_bytes = settings_.aggregates.initial_bytes();
    const int64_t chunk_rows =
        std::clamp<int64_t>(settings_.most_bytes / (128 + state_bytes), 16, kChunkRows);
    for (int64_t begin = 0, count = 0; begin < batch.rows; begin += count) {
      const bool passes = rows_to_pass_ > 0;
      count = std::min(batch.rows - begin, passes && state_bytes == 0 ? batch.rows : chunk_rows);
      rows_left_ -= count;
      const Keyed rows = Prepare(batch, begin, count);
      if (passes) {
        Pass(rows);
      } else {
        Absorb(rows);
      }
    }
  }

  void Flush() {
    if (!table_) return;
    Batch contents = table_->Contents();
    table_.reset();
    recent_ = {};
    absorbed_rows_ = 0;
    sink_(std::move(contents));
  }

 private:
  /// What became of the latest rows. Neighbours with the same keys count as one run.
  struct Tally {
    int64_t rows = 0;
    int64_t runs = 0;
    int64_t new_groups = 0;
  };

  Keyed Prepare(const Batch& batch, int64_t begin, int64_t count) const {
    Batch slice{count, batch.columns};
    for (Column& column : slice.columns) {
      if (column.size > 0) column = column.Slice(begin, count);
    }
    Keyed rows(Evaluate(branch_, slice), settings_.key_types.size());
    for (size_t i = 0; i < rows.keys.columns.size(); ++i) {
      rows.keys.columns[i] = CanonicalKey(rows.keys.columns[i], branch_[i]->type);
    }
    return rows;
  }

  void Absorb(const Keyed& rows) {
    if (!table_) table_.emplace(settings_.key_types, settings_.aggregates);
    const int64_t before = table_->size();
    const PoolVector<uint32_t> groups = table_->Update(rows);
    absorbed_rows_ += rows.keys.rows;
    const bool is_full = table_->ByteSize() > settings_.most_bytes;
    if (table_->size() < kFewGroups && !is_full) return;

    recent_.rows += rows.keys.rows;
    recent_.new_groups += table_->size() - before;
    uint32_t runs = 1;
    for (size_t i = 1; i < groups.size(); ++i) runs += groups[i] != groups[i - 1];
    recent_.runs += runs;
    if (recent_.rows < kChunkRows / 2 && !is_full) return;

    const bool pays = Pays(std::exchange(recent_, {}));
    if (!pays) rows_to_pass_ = absorbed_rows_ * kPassedPerAbsorbed;
    if (!pays || is_full) Flush();
  }

  /// The share of runs that found their group tells how many groups there are to find. If all will
  /// fit, and many more rows will come, the table pays later.
  bool Pays(const Tally& tally) const {
    const double hit_rate = 1 - static_cast<double>(tally.new_groups) / tally.runs;
    if (hit_rate >= settings_.least_hit_rate) return true;
    if (hit_rate <= 0) return false;
    const double runs_left = static_cast<double>(rows_left_) * tally.runs / tally.rows;
    return table_->ByteSize() / hit_rate <= 2 * settings_.most_bytes &&
           runs_left >= 3 * table_->size() / hit_rate;
  }

  void Pass(const Keyed& rows) {
    constexpr int64_t kGlancedRows = 256;
    const int64_t count = rows.keys.rows;
    rows_to_pass_ -= count;
    const PoolVector<uint8_t> glance = Repeats(rows.keys.Slice(0, std::min(count, kGlancedRows)));
    if (3 * std::ranges::count(glance, 1) <= std::ssize(glance)) {
      return sink_(SideBySide(rows.keys, settings_.aggregates.StatesOfRows(rows.rest)));
    }
    const PoolVector<uint8_t> repeats = Repeats(rows.keys);
    PoolVector<uint32_t> runs(count);
    PoolVector<uint32_t> last_rows(count);
    uint32_t run = 0;
    runs[0] = last_rows[0] = 0;
    for (uint32_t row = 1; row < count; ++row) {
      run += 1 - repeats[row - 1];
      runs[row] = run;
      last_rows[run] = row;
    }
    Accumulators states(settings_.aggregates, run + 1);
    states.Update(rows.rest, runs);
    sink_(SideBySide(Take(rows.keys, Rows(last_rows).first(run + 1)), states.States()));
  }

  /// For each row but the first, whether it has the keys of the one before.
  static PoolVector<uint8_t> Repeats(const Batch& keys) {
    return SameKeys(keys.Slice(1, keys.rows - 1), keys, FirstRows(keys.rows - 1));
  }

  const Settings& settings_;
  const Exprs& branch_;
  int64_t rows_left_;
  const BatchSink& sink_;

  std::optional<GroupTable> table_;
  int64_t absorbed_rows_ = 0;
  Tally recent_;
  int64_t rows_to_pass_ = 0;
};

class LocalSource final : public Source {
 public:
  LocalSource(RankContext& context, SplitRuns input, std::vector<Exprs> branches,
              Aggregates aggregates, SchemaPtr keys_and_states)
      : Source(std::move(keys_and_states), {}),
        context_(context),
        runs_(std::move(input)),
        branches_(std::move(branches)),
        aggregates_(std::move(aggregates)) {
    int64_t row_bytes = 0;
    for (const ColumnType& type : TypesOf(*schema())) {
      row_bytes += type.is_variable() ? 2 * type.width : type.width;
    }
    for (const Extent& run : runs_.extents()) {
      const int64_t rows = run.rows * std::ssize(branches_);
      splits_.push_back({rows, rows * row_bytes});
    }
  }

  void Read(int split, std::span<const int> /*columns*/, const BatchSink& sink) const override {
    constexpr int64_t kCacheBytes = 32 * kMiB;  // Beyond this, partitioning first is quicker.
    const int workers = context_.comm.size() * context_.most_threads;
    Settings settings{aggregates_, TypesOf(*schema()),
                      std::min(context_.tuning.work_bytes / 6, kCacheBytes) / std::ssize(branches_),
                      std::clamp(0.5 / workers, 0.02, 0.25)};
    settings.key_types.resize(settings.key_types.size() - aggregates_.state_types().size());

    std::deque<Reducer> reducers;
    Exprs all;
    for (const Exprs& branch : branches_) {
      reducers.emplace_back(settings, branch, runs_.extents()[split].rows, sink);
      all.append_range(branch);
    }
    runs_.Consume(split, ColumnsOf(all), [&](const Batch& batch) {
      context_.comm.ThrowIfStopped();
      for (Reducer& reducer : reducers) reducer.Add(batch);
    });
    for (Reducer& reducer : reducers) reducer.Flush();
  }

 private:
  RankContext& context_;
  SplitRuns runs_;
  std::vector<Exprs> branches_;
  Aggregates aggregates_;
};

}  // namespace

std::unique_ptr<Source> AggregateLocally(RankContext& context, SplitRuns input,
                                         std::vector<Exprs> branches, const Aggregates& aggregates,
                                         SchemaPtr keys_and_states) {
  return std::make_unique<LocalSource>(context, std::move(input), std::move(branches), aggregates,
                                       std::move(keys_and_states));
}

}  // namespace riffle
