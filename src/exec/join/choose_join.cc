#include "exec/join/choose_join.h"

#include <fmt/format.h>

namespace riffle {
namespace {

constexpr int64_t kInCacheBytes = 16 * kMiB;

/// From here on, building one large table and missing the cache in it costs less than an exchange.
constexpr int64_t kLeastProbesPerBuiltRow = 4;

}  // namespace

JoinChoice ChooseJoin(RankContext& context, const PreparedJoin& join, const BySide<Extent>& extents,
                      BySide<bool> is_held) {
  using enum JoinStrategy;
  if (join.strategy == kHash || join.strategy == kMerge) {
    return {join.strategy, SmallerSide(extents), "it was asked for"};
  }

  const int ranks = context.comm.size();
  const int64_t free_bytes =
      std::ranges::min(context.comm.AllGatherValues(context.budget.free_bytes()));
  const auto fits = [&](Side side) {
    const bool is_in_place = is_held[side] && ranks == 1;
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
  if (join.keys.empty()) return {kBroadcast, smaller, "there is no key, and " + size};

  // Each rank builds the whole side, in place of its share of the exchange.
  const Extent& larger = extents[Other(smaller)];
  if (built_bytes > std::max(kTinySideBytes, BuiltBytes(larger) / ranks)) {
    return {kHash, smaller,
            fmt::format("{}, which costs more to build on {} ranks than exchanging both sides",
                        size, ranks)};
  }
  if (built_bytes <= kInCacheBytes) return {kBroadcast, smaller, size + " and stays in cache"};
  if (larger.rows / ranks >= kLeastProbesPerBuiltRow * extents[smaller].rows) {
    return {kBroadcast, smaller, size + ", and the other has far more rows"};
  }
  if (larger.bytes / ranks > 4 * free_bytes) {
    return {kBroadcast, smaller, size + ", and the other would spill if exchanged"};
  }
  return {kHash, smaller, size + ", too much to stay in cache"};
}

}  // namespace riffle
