#include <arrow/type.h>

#include "columns/take.h"
#include "exec/join/join.h"
#include "exec/join/local_join.h"
#include "shuffle/exchange.h"

namespace riffle {
namespace {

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

/// All rows of a table on every rank, in the same order; nothing if they do not fit `memory`.
std::optional<Batch> CopyToAll(RankContext& context, const Source& source, Reservation& memory) {
  constexpr int64_t kMostRows = INT32_MAX / 2;
  const uint32_t ranks = context.comm.size();
  const int64_t most_bytes = context.budget.free_bytes();
  std::atomic<int64_t> sent_bytes = 0;
  Borrowed borrowed(source);
  const auto store =
      Exchange(context, borrowed, ranks, [&](const Batch& batch, uint64_t /*position*/) {
        const bool fits = (sent_bytes += BuiltBytes({batch.rows, batch.ByteSize()})) <= most_bytes;
        return Grouping::AllTo(batch.rows, 0, fits ? ranks : 0);
      });
  store->Seal();
  const Extent extent = store->extents()[0];
  const bool fits =
      sent_bytes <= most_bytes && extent.rows <= kMostRows && memory.TryResize(BuiltBytes(extent));
  if (context.comm.Any(!fits)) return std::nullopt;

  Batch all = Batch::Empty(TypesOf(*source.schema()));
  store->Read(0, FirstIndices(all.columns.size()), INT64_MAX,
              [&](Batch batch) { all = std::move(batch); });
  return all;
}

/// The splits are stripes of the probe side's, then this rank's share of the built rows that
/// stand alone in the result.
class BroadcastSource final : public Source {
 public:
  BroadcastSource(RankContext& context, const JoinSpec& spec, Side built_side, Batch built_rows,
                  std::unique_ptr<Reservation> memory, std::unique_ptr<Source> probe)
      : Source(spec.schema, {}),
        context_(context),
        spec_(spec),
        rules_(JoinRules::Of(spec.type)),
        built_side_(built_side),
        memory_(std::move(memory)),
        built_(spec, built_side, std::move(built_rows), HashIndex::kTable),
        probe_(std::move(probe)),
        // A small probe side can make a large result, which all threads should share.
        stripes_(std::max<int>(1, context.threads / std::max<size_t>(1, probe_->splits().size()))) {
    if (rules_.pairs || rules_.KeepsAlone(Other(built_side))) {
      for (const Extent& split : probe_->splits()) {
        splits_.insert(splits_.end(), stripes_,
                       {CeilDiv(split.rows, stripes_), CeilDiv(split.bytes, stripes_)});
      }
    }
    probing_splits_ = std::ssize(splits_);
    if (rules_.KeepsAlone(built_side)) ShareBuiltRows();
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    const JoinOutput output(spec_, columns, sink);
    const Tuning& tuning = context_.tuning;
    if (split == probing_splits_) {
      return output.EmitAlone(rules_, built_side_, own_rows_, own_matched_.view(), tuning);
    }
    const Side side = Other(built_side_);
    probe_->Read(
        split / stripes_, FirstIndices(probe_->schema()->num_fields()), [&](const Batch& whole) {
          context_.comm.ThrowIfStopped();
          const int64_t begin = ShareBegin(whole.rows, stripes_, split % stripes_);
          const Batch batch =
              whole.Slice(begin, ShareBegin(whole.rows, stripes_, split % stripes_ + 1) - begin);
          const PoolVector<Match> matches = built_.Find(JoinKeysOf(spec_, side, batch));
          if (rules_.pairs) built_.EmitPairs(batch, matches, tuning, output);
          output.EmitAlone(rules_, side, batch, MatchedFlags(matches).view(), tuning);
        });
  }

  void Release(int split) override {
    if (stripes_ == 1 && split < probing_splits_) probe_->Release(split);
  }

 private:
  /// A built row is unmatched only if it is so on every rank. A pass over the other side's keys
  /// settles that now, so that each split can later be read on its own.
  void ShareBuiltRows() {
    const int64_t rows = built_.rows().rows;
    const size_t words = CeilDiv(rows, sizeof(uint64_t));
    const Buffer matched = Buffer::Filled(words * sizeof(uint64_t), 0);
    const Side side = Other(built_side_);
    context_.ForEachTask(probe_->splits().size(), [&](int64_t split) {
      probe_->Read(split, spec_.KeyColumns(side), [&](const Batch& keys) {
        context_.comm.ThrowIfStopped();
        built_.MarkMatched(built_.Find(JoinKeysIn(spec_, side, keys)), matched.data());
      });
    });
    Communicator& comm = context_.comm;
    comm.BitwiseOr({matched.as<uint64_t>(), words});
    const int64_t begin = ShareBegin(rows, comm.size(), comm.rank());
    own_rows_ = built_.rows().Slice(begin, ShareBegin(rows, comm.size(), comm.rank() + 1) - begin);
    own_matched_ = matched.Slice(begin, own_rows_.rows);
    splits_.push_back({own_rows_.rows, own_rows_.ByteSize()});
  }

  RankContext& context_;
  JoinSpec spec_;
  JoinRules rules_;
  Side built_side_;
  std::unique_ptr<Reservation> memory_;
  BuiltSide built_;
  std::unique_ptr<Source> probe_;
  int stripes_;
  int64_t probing_splits_;
  Batch own_rows_;
  Buffer own_matched_;
};

}  // namespace

std::unique_ptr<Source> BroadcastJoin(RankContext& context, const JoinSpec& spec, Side built_side,
                                      const Source& built, std::unique_ptr<Source>& probe) {
  auto memory = std::make_unique<Reservation>(context.budget);
  std::optional<Batch> rows = CopyToAll(context, built, *memory);
  if (!rows) return nullptr;
  return std::make_unique<BroadcastSource>(context, spec, built_side, std::move(*rows),
                                           std::move(memory), std::move(probe));
}

}  // namespace riffle
