#include "exec/join/broadcast_join.h"

#include <cmath>

#include <arrow/type.h>

#include "columns/take.h"
#include "exec/join/built_side.h"
#include "exec/join/held_source.h"
#include "shuffle/exchange.h"

namespace riffle {
namespace {

/// Less work than this is not worth a thread.
constexpr int64_t kLeastRowsPerThread = 32 * kKiB;

/// A source whose splits outlive an exchange.
class Borrowed final : public Source {
 public:
  explicit Borrowed(const Source& source)
      : Source(source.schema(), source.splits()), source_(source) {}

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    source_.Read(split, columns, sink);
  }

 private:
  const Source& source_;
};

int64_t ThreadsFor(const RankContext& context, int64_t rows) {
  return std::clamp<int64_t>(rows / kLeastRowsPerThread, 1, context.threads);
}

Shares AmongThreads(const RankContext& context) {
  return [&context](size_t size, const ShareTask& task) {
    const int64_t count = ThreadsFor(context, size);
    context.ForEachTask(count, [&](int64_t share) {
      task(ShareBegin(size, count, share), ShareBegin(size, count, share + 1));
    });
  };
}

bool Reserve(const PreparedJoin& join, const Extent& extent, Reservation& memory) {
  constexpr int64_t kMostRows = INT32_MAX / 2;
  return extent.rows <= kMostRows && memory.TryResize(join.IndexedBytes(extent));
}

/// With no other rank, the batches only have to be put together.
std::optional<Batch> GatherHere(RankContext& context, const PreparedJoin& join,
                                const Source& source, Reservation& memory) {
  if (!Reserve(join, source.extent(), memory)) return std::nullopt;
  Batch all = Batch::Empty(TypesOf(*source.schema()));
  std::vector<std::vector<Column>> pieces(all.columns.size());
  for (int split = 0; split < source.splits().size(); ++split) {
    source.Read(split, FirstIndices(pieces.size()), [&](const Batch& batch) {
      all.rows += batch.rows;
      for (size_t i = 0; i < pieces.size(); ++i) pieces[i].push_back(batch.columns[i]);
    });
  }
  if (all.rows == 0) return all;
  const auto concatenate = [&](int64_t column) {
    all.columns[column] = Concatenate(pieces[column]);
  };
  if (ThreadsFor(context, all.rows) > 1) {
    context.ForEachTask(pieces.size(), concatenate);
  } else {
    std::ranges::for_each(FirstIndices(pieces.size()), concatenate);
  }
  return all;
}

/// All rows of a table on every rank, in the same order; nothing if they do not fit `memory`.
std::optional<Batch> CopyToAll(RankContext& context, const PreparedJoin& join, const Source& source,
                               Reservation& memory) {
  const uint32_t ranks = context.comm.size();
  if (ranks == 1) return GatherHere(context, join, source, memory);
  Borrowed borrowed(source);
  const auto store =
      Exchange(context, borrowed, ranks, [&](const Batch& batch, uint64_t /*position*/) {
        return Grouping::AllTo(batch.rows, 0, ranks);
      });
  store->Seal();
  if (context.comm.Any(!Reserve(join, store->extents()[0], memory))) return std::nullopt;

  Batch all = Batch::Empty(TypesOf(*source.schema()));
  store->Read(0, FirstIndices(all.columns.size()), INT64_MAX,
              [&](Batch batch) { all = std::move(batch); });
  return all;
}

/// The splits are stripes of the probe side's, then shares of the built rows that stand alone in
/// the result.
class BroadcastSource final : public Source {
 public:
  BroadcastSource(RankContext& context, std::shared_ptr<const PreparedJoin> join, Side built_side,
                  Batch built_rows, std::unique_ptr<Reservation> memory,
                  std::unique_ptr<Source> probe)
      : Source(join->schema, {}),
        context_(context),
        join_(std::move(join)),
        built_side_(built_side),
        probe_side_(Other(built_side)),
        memory_(std::move(memory)),
        built_(std::make_unique<BuiltSide>(context, *join_, built_side, std::move(built_rows),
                                           HashIndex::kTable, AmongThreads(context))),
        probe_(std::move(probe)) {
    memory_->TryResize(built_->ByteSize());
    const JoinRules& rules = join_->rules;
    const bool has_rows = built_->rows().rows > 0;
    const bool streams =
        rules.unmatched[probe_side_] || (has_rows && (rules.pairs || rules.matched[probe_side_]));
    const bool marks = has_rows && rules.KeepsAlone(built_side);
    if (streams && marks && !probe_->has_exact_rows()) {
      probe_ =
          std::make_unique<HeldSource>(context, std::move(probe_), context.budget.free_bytes() / 2);
    }
    if (streams) AddProbingSplits();
    probing_splits_ = std::ssize(splits_);
    if (marks) ShareBuiltRows();
    if (streams && !marks) KeepPartitioning();
    if (streams) return;
    memory_->TryResize(built_->ByteSize() - built_->index().ByteSize());
    built_.reset();
    probe_.reset();
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    const JoinOutput output(*join_, columns, context_.tuning, sink);
    const JoinRules& rules = join_->rules;
    if (split >= probing_splits_) {
      const auto& [rows, matched] = own_shares_[split - probing_splits_];
      return output.EmitAlone(rules, built_side_, rows, matched);
    }
    const ProbeGoals goals{rules.pairs ? &output : nullptr, rules.KeepsAlone(probe_side_)};
    ReadProbe(split / stripes_, columns, [&](const Batch& whole) {
      const int64_t begin = ShareBegin(whole.rows, stripes_, split % stripes_);
      const Batch batch =
          whole.Slice(begin, ShareBegin(whole.rows, stripes_, split % stripes_ + 1) - begin);
      if (batch.rows > 0) output.EmitAlone(rules, probe_side_, batch, built_->Probe(batch, goals));
    });
  }

  void Release(int split) override {
    if (stripes_ == 1 && split < probing_splits_) probe_->Release(split);
  }

 private:
  void ReadProbe(int split, std::span<const int> outputs, const BatchSink& sink) const {
    const std::vector<int> columns = join_->NeededColumns(probe_side_, outputs);
    probe_->Read(split, columns, [&](Batch batch) {
      sink(Scattered(std::move(batch), columns, probe_->schema()->num_fields()));
    });
  }

  void AddProbingSplits() {
    constexpr double kMostBytes = 0x1p46;
    const KeyTable& table = built_->index().table();
    // A small probe side can make much work, which all threads should share.
    if (!table.is_unique() && (join_->rules.pairs || join_->condition)) {
      stripes_ = std::max<int>(1, context_.threads / std::max<size_t>(1, probe_->splits().size()));
    }
    double growth = 1;
    if (join_->rules.pairs && !join_->range && !table.is_unique()) {
      growth = static_cast<double>(table.rows().size()) / table.distinct();
      if (join_->condition) growth = std::sqrt(growth);
    }
    BySide<Extent> extents;
    extents[built_side_] = {built_->rows().rows, built_->rows().ByteSize()};
    extents[probe_side_] = probe_->extent();
    const int64_t row_bytes = join_->ResultRowBytes(extents);
    const double most_rows = kMostBytes / row_bytes / std::max<size_t>(1, probe_->splits().size());
    for (const Extent& split : probe_->splits()) {
      const int64_t rows = CeilDiv(std::min(split.rows * growth, most_rows), stripes_);
      splits_.insert(splits_.end(), stripes_, {rows, rows * row_bytes});
    }
  }

  /// Probing rows stay in their splits.
  void KeepPartitioning() {
    if (probe_->hashed_by().empty() || context_.comm.Any(stripes_ > 1)) return;
    for (const std::vector<int>& columns : probe_->hashed_by()) {
      if (auto outputs = join_->OutputsOf(probe_side_, columns)) hashed_by_.push_back(*outputs);
    }
  }

  /// A built row is unmatched only if it is so on every rank. A pass over the other side settles
  /// that now, so that each split can later be read on its own.
  void ShareBuiltRows() {
    BuiltMarks marks = built_->NewMarks();
    context_.ForEachTask(probe_->splits().size(), [&](int64_t split) {
      ReadProbe(split, {},
                [&](const Batch& batch) { built_->Probe(batch, {.built_marks = &marks}); });
    });
    Communicator& comm = context_.comm;
    comm.BitwiseOr({marks.flags.as<uint64_t>(), marks.flags.size() / sizeof(uint64_t)});

    const Batch& all = built_->rows();
    const int64_t first = ShareBegin(all.rows, comm.size(), comm.rank());
    const int64_t rows = ShareBegin(all.rows, comm.size(), comm.rank() + 1) - first;
    const int64_t row_bytes = (built_->ByteSize() - built_->index().ByteSize()) / all.rows;
    const int64_t shares = ThreadsFor(context_, rows);
    const JoinRules& rules = join_->rules;
    for (int64_t share = 0; share < shares; ++share) {
      const int64_t begin = first + ShareBegin(rows, shares, share);
      const int64_t count = first + ShareBegin(rows, shares, share + 1) - begin;
      const Buffer flags = marks.flags.Slice(begin, count);
      own_shares_.emplace_back(all.Slice(begin, count), flags);
      const int64_t matched = std::ranges::count(flags.view(), 1);
      const int64_t kept =
          rules.matched[built_side_] * matched + rules.unmatched[built_side_] * (count - matched);
      splits_.push_back({kept, kept * row_bytes});
    }
  }

  RankContext& context_;
  std::shared_ptr<const PreparedJoin> join_;
  Side built_side_;
  Side probe_side_;
  std::unique_ptr<Reservation> memory_;
  std::unique_ptr<BuiltSide> built_;
  std::unique_ptr<Source> probe_;
  int stripes_ = 1;
  int64_t probing_splits_;
  std::vector<std::pair<Batch, Buffer>> own_shares_;  // Built rows, and whether each has matched.
};

}  // namespace

std::unique_ptr<Source> BroadcastJoin(RankContext& context,
                                      const std::shared_ptr<const PreparedJoin>& join,
                                      Side built_side, Source& built,
                                      std::unique_ptr<Source>& probe) {
  auto memory = std::make_unique<Reservation>(context.budget);
  std::optional<Batch> rows = CopyToAll(context, *join, built, *memory);
  if (!rows) return nullptr;
  for (int split = 0; split < built.splits().size(); ++split) built.Release(split);
  return std::make_unique<BroadcastSource>(context, join, built_side, std::move(*rows),
                                           std::move(memory), std::move(probe));
}

}  // namespace riffle
