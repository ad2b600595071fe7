#include <cmath>

#include "exec/join/join.h"
#include "exec/join/join_router.h"
#include "exec/join/partition_join.h"
#include "shuffle/exchange.h"

namespace riffle {

struct ShuffleJoin::State {
  State(RankContext& rank, JoinSpec join_spec, const JoinChoice& join_choice, HotKeys hot,
        const BySide<Extent>& sizes)
      : context(rank),
        spec(std::move(join_spec)),
        choice(join_choice),
        extents(sizes),
        router(rank, spec, std::move(hot), sizes[kLeft].bytes + sizes[kRight].bytes),
        filter_memory(rank.budget) {}

  RankContext& context;
  JoinSpec spec;
  JoinChoice choice;
  BySide<Extent> extents;
  JoinRouter router;
  Reservation filter_memory;
  std::optional<BloomFilter> filter;
  BySide<std::unique_ptr<PartitionStore>> stores;
};

namespace {

/// A filter pays when it is quick to fill compared with the rows that it may drop.
constexpr int64_t kLeastRowsPerFilterKey = 4;

/// Keeps the sum of all splits' estimates from overflowing.
constexpr double kMostBytes = 0x1p46;

class JoinedSource final : public Source {
 public:
  explicit JoinedSource(std::unique_ptr<ShuffleJoin::State> state)
      : Source(state->spec.schema, {}), state_(std::move(state)) {
    for (int partition = 0; partition < state_->stores[kLeft]->size(); ++partition) {
      const Extent& left = state_->stores[kLeft]->extents()[partition];
      const Extent& right = state_->stores[kRight]->extents()[partition];
      Extent& joined =
          splits_.emplace_back(std::max(left.rows, right.rows), left.bytes + right.bytes);
      // A few rows of keys that are hot on both sides make many pairs.
      const auto copied = state_->router.CopiedSide(partition);
      if (!copied || left.rows == 0 || right.rows == 0 || !JoinRules::Of(state_->spec.type).pairs) {
        continue;
      }
      const double keys = std::max<int64_t>(1, state_->router.CountKeysThatSpread(Other(*copied)));
      const double growth =
          std::clamp(std::min(left.rows, right.rows) / keys, 1.0, kMostBytes / joined.bytes);
      joined = {std::llround(joined.rows * growth), std::llround(joined.bytes * growth)};
    }
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    JoinRules rules = JoinRules::Of(state_->spec.type);
    if (const auto copied = state_->router.CopiedSide(split)) rules.unmatched[*copied] = false;
    const JoinOutput output(state_->spec, columns, sink);
    const auto method =
        state_->choice.strategy == JoinStrategy::kMerge ? HashIndex::kMerge : HashIndex::kTable;
    PartitionJoin{state_->context, state_->spec, rules, method, output}.Run(
        {state_->stores[kLeft].get(), state_->stores[kRight].get()}, split);
  }

  void Release(int split) override {
    for (const auto& store : state_->stores) store->Release(split);
  }

 private:
  std::unique_ptr<ShuffleJoin::State> state_;
};

}  // namespace

ShuffleJoin::ShuffleJoin(RankContext& context, const JoinSpec& spec, const JoinChoice& choice,
                         HotKeys hot, const BySide<Extent>& extents)
    : state_(std::make_unique<State>(context, spec, choice, std::move(hot), extents)) {
  const Side larger = Other(choice.smaller);
  const int64_t keys = extents[choice.smaller].rows;
  const int64_t words = keys * BloomFilter::kBitsPerKey / 64 + 1;
  const int64_t bytes = words * sizeof(uint64_t);
  if (spec.keys.empty() || JoinRules::Of(spec.type).unmatched[larger] ||
      extents[larger].rows < keys * kLeastRowsPerFilterKey ||
      bytes >
          std::min(context.common_tuning.store_bytes / 4, context.common_tuning.message_bytes)) {
    return;
  }
  if (context.comm.Any(!state_->filter_memory.TryResize(bytes))) return;
  state_->router.UseFilter(choice.smaller, state_->filter.emplace(words));
}

ShuffleJoin::~ShuffleJoin() = default;

void ShuffleJoin::Exchange(Side side, Source& source) {
  RankContext& context = state_->context;
  JoinRouter& router = state_->router;
  auto& store = state_->stores[side] = riffle::Exchange(
      context, source, router.partitions(),
      [&](const Batch& batch, uint64_t position) { return router.Route(side, batch, position); });
  if (side == state_->choice.smaller) {
    // A store with no memory left would spill in crumbs.
    if (state_->extents[Other(side)].bytes / context.comm.size() > context.budget.free_bytes()) {
      store->ShrinkTo(context.tuning.store_bytes / 3);
    }
    if (state_->filter) context.comm.BitwiseOr(state_->filter->words());
  }
  store->Seal();
}

std::optional<int64_t> ShuffleJoin::CountFilteredRows() const {
  if (!state_->filter) return std::nullopt;
  return state_->context.comm.PrefixSum(state_->router.filtered_rows()).total;
}

std::unique_ptr<Source> ShuffleJoin::Finish() {
  state_->filter.reset();
  state_->filter_memory.TryResize(0);
  return std::make_unique<JoinedSource>(std::move(state_));
}

}  // namespace riffle
