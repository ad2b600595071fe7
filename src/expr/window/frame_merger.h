#pragma once

#include "expr/aggregate/aggregates.h"

namespace riffle {

/// Merges runs of the states of any aggregate, in their order. A frame takes constant time if the
/// aggregate can slide, and otherwise as many merges as its length has bits.
class FrameMerger {
 public:
  /// There must be a state.
  FrameMerger(const Aggregates& aggregates, Batch states)
      : aggregates_(aggregates), levels_{std::move(states)} {}

  /// A state for each frame, of which there must be one. Ends are excluded, and not before begins.
  Batch Merge(Rows begins, Rows ends);

 private:
  const Batch& Level(size_t level);

  const Aggregates& aggregates_;
  std::vector<Batch> levels_;  // Each merges pairs of the one before.
};

}  // namespace riffle
