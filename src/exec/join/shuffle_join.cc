#include "exec/join/shuffle_join.h"

#include <arrow/type.h>

#include "base/bytes.h"
#include "exec/join/copied_rows.h"
#include "exec/join/interval_router.h"

namespace riffle {
namespace {

/// A filter pays when it is quick to fill compared with the rows that it may drop.
constexpr int64_t kLeastRowsPerFilterKey = 4;

class StoredSide final : public Source {
 public:
  StoredSide(SchemaPtr schema, const PartitionStore& store, int64_t batch_bytes)
      : Source(std::move(schema), store.extents()), store_(store), batch_bytes_(batch_bytes) {}

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    store_.Read(split, columns, batch_bytes_, sink);
  }

 private:
  const PartitionStore& store_;
  int64_t batch_bytes_;
};

/// How many partitions a side is in, if that is by the hash of the join's keys; otherwise 0.
uint32_t CountFittingPartitions(RankContext& context, const PreparedJoin& join, Side side,
                                const Source& source) {
  if (!join.HashesAsItIs(side) ||
      !std::ranges::contains(source.hashed_by(), join.KeyColumns(side))) {
    return 0;
  }
  return context.comm.PrefixSum(source.splits().size()).total;
}

}  // namespace

ShuffleLayout ShuffleLayout::Choose(RankContext& context, const PreparedJoin& join,
                                    JoinChoice choice, const BySide<const Source*>& sources) {
  const BySide<Extent> extents = {TotalExtent(context, *sources[kLeft]),
                                  TotalExtent(context, *sources[kRight])};
  ShuffleLayout layout{std::move(choice),
                       ChoosePartitionCount(context, extents[kLeft].bytes + extents[kRight].bytes),
                       CanRouteByIntervals(join)};
  if (layout.is_by_intervals) {
    layout.routing = ChooseIntervalRanges(context, join, sources, layout.partitions);
    return layout;
  }
  const HotKeys hot = HotKeys::Find(context, join, sources);
  layout.routing = hot.Save();
  for (const Side side : {Other(layout.choice.smaller), layout.choice.smaller}) {
    const uint32_t fitting = CountFittingPartitions(context, join, side, *sources[side]);
    if (hot.cells > 0 || 4 * fitting < layout.partitions) continue;
    layout.partitions = fitting;
    layout.choice.smaller = Other(side);
    return layout;
  }
  layout.partitions = HashRouter::CountPartitions(join.keys.empty() ? 1 : layout.partitions, hot);
  return layout;
}

std::string ShuffleLayout::Save() const {
  ByteWriter out;
  out.Put(choice.strategy);
  out.Put(choice.smaller);
  out.PutString(choice.reason);
  out.Put(partitions);
  out.Put(is_by_intervals);
  out.Put(narrows_second);
  out.PutString(routing);
  return std::string(out.view());
}

ShuffleLayout ShuffleLayout::Load(std::string_view bytes) {
  ByteReader in(bytes);
  return {{in.Get<JoinStrategy>(), in.Get<Side>(), std::string(in.GetString())},
          in.Get<uint32_t>(),
          in.Get<bool>(),
          in.Get<bool>(),
          std::string(in.GetString())};
}

std::unique_ptr<Source> ShuffleJoin::Run(RankContext& context,
                                         std::shared_ptr<const PreparedJoin> join,
                                         const ShuffleLayout& layout,
                                         BySide<std::unique_ptr<Source>> sources) {
  const BySide<Extent> extents = {TotalExtent(context, *sources[kLeft]),
                                  TotalExtent(context, *sources[kRight])};
  ShuffleJoin shuffle(context, std::move(join), layout);
  for (const Side side : {shuffle.first_, Other(shuffle.first_)}) {
    if (side != shuffle.first_) {
      if (shuffle.AcceptInPlace(sources[side])) break;
      shuffle.ExpectSecond(extents);
    }
    const Router route = shuffle.Prepare(side, sources[side]);
    auto store = Exchange(context, *sources[side], layout.partitions, route);
    store->Seal();
    shuffle.Accept(side, std::move(store), /*is_fresh=*/true);
  }
  return std::move(shuffle).Finish();
}

ShuffleJoin::ShuffleJoin(RankContext& context, std::shared_ptr<const PreparedJoin> join,
                         const ShuffleLayout& layout)
    : context_(context),
      first_(layout.choice.smaller),
      partitions_(layout.partitions),
      sides_{.join = std::move(join),
             .method = layout.choice.strategy == JoinStrategy::kMerge ? HashIndex::kMerge
                                                                      : HashIndex::kTable},
      filter_memory_(context.budget) {
  if (layout.is_by_intervals) {
    sides_.router = IntervalRouter(*sides_.join, partitions_, layout.routing);
    return;
  }
  auto router = std::make_unique<HashRouter>(*sides_.join, partitions_,
                                             HotKeys::Load(*sides_.join, layout.routing));
  hash_router_ = router.get();
  sides_.hot = &router->hot();
  sides_.router = std::move(router);
}

Router ShuffleJoin::Prepare(Side side, std::unique_ptr<Source>& source) {
  Router route = [this, side](const Batch& batch, uint64_t position) {
    return sides_.router->Route(side, batch, position);
  };
  if (!sides_.router->NeedsTags(side)) return route;
  source = TaggedCopies(context_, std::move(source), std::move(route), partitions_);
  return RouteByTag(partitions_);
}

void ShuffleJoin::Accept(Side side, std::unique_ptr<PartitionStore> store, bool is_fresh) {
  sides_.stores[side] = std::move(store);
  sides_.may_have_null_keys[side] =
      context_.comm.Any(!is_fresh || hash_router_ == nullptr || hash_router_->saw_nulls(side));
}

std::unique_ptr<Source> ShuffleJoin::StoredRows(Side side) const {
  return std::make_unique<StoredSide>(sides_.join->inputs[side], *sides_.stores[side],
                                      context_.tuning.batch_bytes);
}

bool ShuffleJoin::AcceptInPlace(std::unique_ptr<Source>& second) {
  if (hash_router_ == nullptr || hash_router_->hot().cells > 0 ||
      CountFittingPartitions(context_, *sides_.join, Other(first_), *second) != partitions_) {
    return false;
  }
  sides_.in_place = std::move(second);
  return true;
}

bool ShuffleJoin::ExpectSecond(const BySide<Extent>& extents) {
  const PreparedJoin& join = *sides_.join;
  const Side second = Other(first_);
  const auto& store = sides_.stores[first_];
  const Tuning& tuning = context_.common_tuning;
  const int64_t keys = extents[first_].rows;
  const int64_t words = keys * BloomFilter::kBitsPerKey / 64 + 1;
  const int64_t bytes = words * sizeof(uint64_t);
  // A store with no memory left would spill in crumbs.
  if (store && extents[second].bytes / context_.comm.size() > context_.budget.free_bytes()) {
    store->ShrinkTo(context_.tuning.store_bytes / 3);
  }
  if (hash_router_ == nullptr || join.keys.empty() || join.rules.unmatched[second] ||
      extents[second].rows < keys * kLeastRowsPerFilterKey ||
      bytes > std::min(tuning.store_bytes / 4, tuning.message_bytes) ||
      context_.comm.Any(!filter_memory_.TryResize(bytes))) {
    return false;
  }
  if (!store) return true;  // The stages are only explained.
  filter_.emplace(words);
  context_.ForEachTask(store->size(), [&](int64_t partition) {
    store->Read(partition, join.KeyColumns(first_), context_.tuning.batch_bytes, [&](Batch batch) {
      for (const uint64_t hash : join.KeysIn(join.InKeyTypes(first_, std::move(batch))).Hashes()) {
        filter_->Add(hash);
      }
    });
  });
  context_.comm.BitwiseOr(filter_->words());
  hash_router_->UseFilter(&*filter_);
  return true;
}

int64_t ShuffleJoin::CountFilteredRows() const {
  return context_.comm.PrefixSum(hash_router_->filtered_rows()).total;
}

std::unique_ptr<Source> ShuffleJoin::Finish() && {
  if (hash_router_ != nullptr) hash_router_->UseFilter(nullptr);
  filter_.reset();
  filter_memory_.TryResize(0);
  return JoinPartitions(context_, std::move(sides_));
}

}  // namespace riffle
