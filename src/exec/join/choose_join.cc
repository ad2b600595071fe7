#include <fmt/format.h>

#include "exec/join/join.h"
#include "exec/join/local_join.h"
#include "shuffle/exchange.h"

namespace riffle {
namespace {

/// A side up to this size stays in cache, and costs next to nothing to copy and build.
constexpr int64_t kAlwaysBroadcastBytes = 4 * kMiB;

/// Past this, cache misses in one large table cost more than exchanging both sides.
constexpr int64_t kMostBroadcastBytes = 96 * kMiB;

}  // namespace

JoinChoice ChooseJoin(RankContext& context, const JoinSpec& spec,
                      const BySide<const Source*>& sources) {
  using enum JoinStrategy;
  const BySide<Extent> extents = {TotalExtent(context, *sources[kLeft]),
                                  TotalExtent(context, *sources[kRight])};
  const Side smaller = BuiltBytes(extents[kLeft]) < BuiltBytes(extents[kRight]) ? kLeft : kRight;
  if (spec.strategy == kHash || spec.strategy == kMerge)
    return {spec.strategy, smaller, "it was asked for"};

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

  // Each rank builds the whole side on one thread, in place of its threads' share of the exchange.
  const int64_t workers = context.comm.size() * context.most_threads;
  const bool is_cheap =
      built_bytes <= kMostBroadcastBytes && built_bytes * workers <= extents[Other(smaller)].bytes;
  if (built_bytes <= kAlwaysBroadcastBytes || is_cheap || spec.keys.empty())
    return {kBroadcast, smaller, size};
  return {kHash, smaller,
          fmt::format("{}, which costs more to copy to {} rank(s) than exchanging both", size,
                      context.comm.size())};
}

}  // namespace riffle
