#include <fmt/format.h>

#include "exec/join/join.h"
#include "exec/join/local_join.h"

namespace riffle {
namespace {

/// A side up to this size costs next to nothing to copy and build.
constexpr int64_t kTinyBytes = 4 * kMiB;

/// Past this, cache misses in one large table cost more than exchanging both sides in memory.
constexpr int64_t kInCacheBytes = 16 * kMiB;

}  // namespace

JoinChoice ChooseJoin(RankContext& context, const JoinSpec& spec, const BySide<Extent>& extents) {
  using enum JoinStrategy;
  const Side smaller = SmallerSide(extents);
  if (spec.strategy == kHash || spec.strategy == kMerge) {
    return {spec.strategy, smaller, "it was asked for"};
  }

  const int64_t built_bytes = BuiltBytes(extents[smaller]);
  const std::string size = fmt::format("the {} side takes about {} when built", kSideNames[smaller],
                                       FormatByteSize(built_bytes));
  const int64_t free_bytes =
      std::ranges::min(context.comm.AllGatherValues(context.budget.free_bytes()));
  if (built_bytes + extents[smaller].bytes > free_bytes) {
    return {kHash, smaller,
            fmt::format("{}, too much to broadcast with {} free on a rank", size,
                        FormatByteSize(free_bytes))};
  }
  if (spec.strategy == kBroadcast) return {kBroadcast, smaller, "it was asked for, and " + size};

  if (spec.keys.empty()) return {kBroadcast, smaller, "there is no key, and " + size};

  // Each rank builds the whole side on one thread, in place of its threads' share of the exchange.
  const int ranks = context.comm.size();
  const int64_t rank_share_bytes = extents[Other(smaller)].bytes / ranks;
  if (built_bytes > std::max(kTinyBytes, rank_share_bytes / context.most_threads)) {
    return {kHash, smaller,
            fmt::format("{}, which costs more to build on {} rank(s) than exchanging both sides",
                        size, ranks)};
  }
  if (built_bytes <= kInCacheBytes) return {kBroadcast, smaller, size + " and stays in cache"};
  if (rank_share_bytes > 4 * free_bytes) {
    return {kBroadcast, smaller, size + ", and the other would spill if exchanged"};
  }
  return {kHash, smaller, size + ", too much to stay in cache"};
}

}  // namespace riffle
