#include "expr/window/frame_merger.h"

#include "columns/take.h"

namespace riffle {
namespace {

/// States of one level, and the frames that they go into.
struct Picks {
  void Add(uint32_t state, uint32_t frame) {
    states.push_back(state);
    frames.push_back(frame);
  }

  void MergeInto(Accumulators& merged, const Batch& level) const {
    if (!states.empty()) merged.Merge(Take(level, states), frames);
  }

  PoolVector<uint32_t> states;
  PoolVector<uint32_t> frames;
};

}  // namespace

const Batch& FrameMerger::Level(size_t level) {
  while (levels_.size() <= level) {
    const Batch& below = levels_.back();
    PoolVector<uint32_t> pairs(below.rows);
    for (uint32_t i = 0; i < pairs.size(); ++i) pairs[i] = i / 2;
    Accumulators merged(aggregates_, pairs.back() + 1);
    merged.Merge(below, pairs);
    levels_.push_back(aggregates_.StatesOf(merged));
  }
  return levels_[level];
}

Batch FrameMerger::Merge(Rows begins, Rows ends) {
  if (std::optional<Batch> slid = aggregates_.FrameStates(levels_[0], begins, ends)) return *slid;

  const auto frames = static_cast<uint32_t>(begins.size());
  Accumulators merged(aggregates_, frames);
  int64_t total = 0;
  for (uint32_t i = 0; i < frames; ++i) total += ends[i] - begins[i];
  constexpr int64_t kShortFrame = 4;
  if (total <= levels_[0].rows + kShortFrame * frames) {
    Picks all;
    for (uint32_t i = 0; i < frames; ++i) {
      for (uint32_t row = begins[i]; row < ends[i]; ++row) all.Add(row, i);
    }
    all.MergeInto(merged, levels_[0]);
    return aggregates_.StatesOf(merged);
  }

  // A frame is the nodes along its left edge from the bottom up, then its right from the top down.
  PoolVector<uint32_t> lefts(begins.begin(), begins.end());
  PoolVector<uint32_t> rights(ends.begin(), ends.end());
  std::vector<Picks> right_edges;
  while (lefts != rights) {
    Picks left_edge;
    Picks& right_edge = right_edges.emplace_back();
    for (uint32_t i = 0; i < frames; ++i) {
      if (lefts[i] < rights[i] && lefts[i] % 2 == 1) left_edge.Add(lefts[i]++, i);
      if (lefts[i] < rights[i] && rights[i] % 2 == 1) right_edge.Add(--rights[i], i);
      lefts[i] /= 2;
      rights[i] /= 2;
    }
    left_edge.MergeInto(merged, Level(right_edges.size() - 1));
  }
  for (size_t level = right_edges.size(); level-- > 0;) {
    right_edges[level].MergeInto(merged, Level(level));
  }
  return aggregates_.StatesOf(merged);
}

}  // namespace riffle
