#pragma once

#include "expr/aggregate/aggregates.h"

namespace riffle {

/// The aggregate of one window function.
class FrameAggregate : public Aggregates {
 public:
  explicit FrameAggregate(const AggregateCall& call)
      : Aggregates({&call, 1}),
        is_set_(call.name == "collect_set"),
        is_sketch_(call.name == "approx_count_distinct") {}

  /// Whether the state of a frame may be far larger than that of a row.
  bool has_large_states() const { return keeps_rows() || is_sketch_; }

  /// A set's result is a state too, and one without repeats.
  Batch StatesOf(const Accumulators& merged) const {
    return is_set_ ? Results(merged.States()) : merged.States();
  }

 private:
  bool is_set_;
  bool is_sketch_;
};

/// Merges runs of the states of any aggregate, in their order. A frame takes constant time if the
/// aggregate can slide, and otherwise as many merges as its length has bits.
class FrameMerger {
 public:
  /// There must be a state.
  FrameMerger(const FrameAggregate& aggregates, Batch states)
      : aggregates_(aggregates), levels_{std::move(states)} {}

  /// A state for each frame, of which there must be one. Ends are excluded, and not before begins.
  Batch Merge(Rows begins, Rows ends);

 private:
  const Batch& Level(size_t level);

  const FrameAggregate& aggregates_;
  std::vector<Batch> levels_;  // Each merges pairs of the one before.
};

}  // namespace riffle
