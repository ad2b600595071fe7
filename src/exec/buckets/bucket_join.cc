#include "exec/buckets/bucket_join.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include "exec/buckets/by_bucket.h"
#include "exec/join/hash_router.h"
#include "exec/join/partition_join.h"
#include "shuffle/local_store.h"

namespace riffle {
namespace {

/// One split of a source, as a source.
class OneSplit final : public Source {
 public:
  OneSplit(const Source& source, int split)
      : Source(source.schema(), {source.splits()[split]}), source_(source), split_(split) {}

  void Read(int /*split*/, std::span<const int> columns, const BatchSink& sink) const override {
    source_.Read(split_, columns, sink);
  }

 private:
  const Source& source_;
  int split_;
};

class JoinedBuckets final : public Source {
 public:
  JoinedBuckets(RankContext& context, const JoinSpec& spec, BySide<std::unique_ptr<Source>> sides)
      : Source(spec.schema, sides[kLeft]->splits()),
        context_(context),
        join_(spec),
        sides_(std::move(sides)) {
    for (size_t bucket = 0; bucket < splits_.size() && join_.rules.pairs; ++bucket) {
      Extent& joined = splits_[bucket];
      const Extent& right = sides_[kRight]->splits()[bucket];
      joined = {std::max(joined.rows, right.rows), joined.bytes + right.bytes};
    }
  }

  /// A small side is built whole, and the other streamed past it. Otherwise both are cut first.
  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    constexpr int64_t kInCacheBytes = 16 * kMiB;
    const JoinOutput output(join_, columns, context_.tuning, sink);
    const PartitionJoin work{
        context_,
        join_,
        join_.rules,
        join_.strategy == JoinStrategy::kMerge ? HashIndex::kMerge : HashIndex::kTable,
        join_.inputs,
        {join_.NeededColumns(kLeft, columns), join_.NeededColumns(kRight, columns)},
        output};
    const BySide<Extent> extents = {sides_[kLeft]->splits()[split],
                                    sides_[kRight]->splits()[split]};
    const Side smaller = SmallerSide(extents);
    const int64_t built_bytes = join_.IndexedBytes(extents[smaller]);
    // Other steps of the same stage use the thread's own memory meanwhile.
    Reservation working(context_.budget);
    working.TryResize(std::min(built_bytes, context_.tuning.work_bytes / 2));
    if (built_bytes <= std::min(kInCacheBytes, context_.tuning.work_bytes / 2)) {
      const auto built = Store(smaller, split, 1);
      PartitionJoin::Stores stores{};
      stores[smaller] = built.get();
      return work.RunInPlace(stores, OneSplit(*sides_[Other(smaller)], split), 0);
    }
    const uint32_t count = CountPieces(context_, extents[kLeft].bytes + extents[kRight].bytes);
    const BySide<std::unique_ptr<PartitionStore>> pieces = {Store(kLeft, split, count),
                                                            Store(kRight, split, count)};
    for (int piece = 0; piece < count; ++piece) {
      work.Run({pieces[kLeft].get(), pieces[kRight].get()}, piece);
      for (const auto& store : pieces) store->Release(piece);
    }
  }

 private:
  std::unique_ptr<PartitionStore> Store(Side side, int split, uint32_t pieces) const {
    HashRouter router(join_, pieces, HotKeys::None(join_));
    auto store = StoreLocally(
        context_, *join_.inputs[side], pieces,
        [&](const Batch& batch, uint64_t position) {
          context_.comm.ThrowIfStopped();
          return router.Route(side, batch, position);
        },
        context_.tuning.work_bytes / 16,
        [&](const BatchSink& sink) {
          sides_[side]->Read(split, FirstIndices(join_.inputs[side]->num_fields()), sink);
        });
    store->Seal();
    return store;
  }

  RankContext& context_;
  PreparedJoin join_;
  BySide<std::unique_ptr<Source>> sides_;
};

}  // namespace

std::optional<Pipeline> JoinByBucket(Stages& stages, const JoinNode& node, const Plan& plan) {
  std::vector<Pipeline> sides =
      LowerByBucket(stages, plan, {node.inputs[kLeft], node.inputs[kRight]});
  if (sides.empty()) return std::nullopt;
  Pipeline joined{
      std::make_unique<JoinedBuckets>(
          stages.context(), node.spec,
          BySide<std::unique_ptr<Source>>{std::move(sides[kLeft].source),
                                          std::move(sides[kRight].source)}),
      fmt::format("({}) and ({}) > bucket {} join", sides[kLeft].name, sides[kRight].name,
                  node.spec.marks ? "mark" : kJoinTypeNames[static_cast<int>(node.spec.type)]),
      sides[kLeft].details};
  std::ranges::move(sides[kRight].details, std::back_inserter(joined.details));
  joined.join = {"bucket", "both sides are bucketed by the keys"};
  joined.details.push_back("strategy: bucket, because " + joined.join->reason);
  if (stages.only_explains()) {
    joined.source = std::make_unique<Placeholder>(plan.schema, *joined.source);
  }
  return joined;
}

}  // namespace riffle
