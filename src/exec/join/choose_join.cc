#include "exec/join/choose_join.h"

#include <fmt/format.h>

#include "exec/join/interval_router.h"

namespace riffle {
namespace {

constexpr int64_t kInCacheBytes = 16 * kMiB;

// Costs are nanoseconds on one rank, as measured for tables that have outgrown the cache.

double BroadcastCost(const PreparedJoin& join, const Extent& built, double probing_rows,
                     bool is_dense) {
  const double row_bytes = static_cast<double>(built.bytes) / std::max<int64_t>(built.rows, 1);
  const double fetched_bytes = join.rules.pairs ? row_bytes : join.condition ? sizeof(int64_t) : 0;
  const double range_cost = CanRouteByIntervals(join) ? 60 * (built.rows + probing_rows) : 0;
  return range_cost + built.rows * ((is_dense ? 5 : 25) + 1.5 * row_bytes) +
         probing_rows * ((is_dense ? 2 : 15) + 1.2 * fetched_bytes);
}

double ExchangeCost(const BySide<Extent>& extents, int ranks, int64_t free_bytes) {
  Extent both = extents[kLeft];
  both += extents[kRight];
  const bool spills = both.bytes / ranks > 4 * free_bytes;
  return (both.rows * 8.0 + both.bytes * (spills ? 4 : 1.2)) / ranks;
}

}  // namespace

JoinChoice ChooseJoin(RankContext& context, const PreparedJoin& join,
                      const BySide<SideFacts>& sides) {
  const BySide<Extent> extents = {sides[kLeft].extent, sides[kRight].extent};
  using enum JoinStrategy;
  if (join.strategy == kHash || join.strategy == kMerge) {
    return {join.strategy, SmallerSide(extents), "it was asked for"};
  }

  const int ranks = context.comm.size();
  const int64_t free_bytes =
      std::ranges::min(context.comm.AllGatherValues(context.budget.free_bytes()));
  const auto fits = [&](Side side) {
    const bool is_in_place = sides[side].is_held && ranks == 1;
    return join.IndexedBytes(extents[side]) + (is_in_place ? 0 : extents[side].bytes) <= free_bytes;
  };
  const Side smaller =
      join.hinted_side && fits(*join.hinted_side) ? *join.hinted_side : SmallerSide(extents);
  const int64_t built_bytes = BuiltBytes(extents[smaller]);
  const std::string size = fmt::format("the {} side takes about {} when built", kSideNames[smaller],
                                       FormatByteSize(built_bytes));
  if (!fits(smaller)) {
    return {kHash, smaller,
            fmt::format("{}, too much to broadcast with {} free on a rank", size,
                        FormatByteSize(free_bytes))};
  }
  if (join.strategy == kBroadcast) return {kBroadcast, smaller, "it was asked for, and " + size};
  if (join.keys.empty() && !CanRouteByIntervals(join)) {
    return {kBroadcast, smaller, "there is no key, and " + size};
  }

  // Each rank builds the whole side, in place of its share of the exchange.
  const Extent& larger = extents[Other(smaller)];
  if (built_bytes > std::max(kTinySideBytes, BuiltBytes(larger) / ranks)) {
    return {kHash, smaller,
            fmt::format("{}, which costs more to build on {} ranks than exchanging both sides",
                        size, ranks)};
  }
  if (built_bytes <= kInCacheBytes) return {kBroadcast, smaller, size + " and stays in cache"};
  const double exchange_cost = ExchangeCost(extents, ranks, free_bytes);
  const auto is_cheaper = [&](bool is_dense) {
    return BroadcastCost(join, extents[smaller], static_cast<double>(larger.rows) / ranks,
                         is_dense) < exchange_cost;
  };
  if (is_cheaper(false)) {
    return {kBroadcast, smaller, size + ", and the other would cost more to exchange"};
  }
  if (is_cheaper(true) && sides[smaller].has_dense_keys()) {
    return {kBroadcast, smaller, size + ", and its keys index a table directly"};
  }
  return {kHash, smaller, size + ", too much to stay in cache"};
}

}  // namespace riffle
