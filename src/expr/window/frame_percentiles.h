#pragma once

#include "expr/aggregate/aggregates.h"

namespace riffle {

/// Percentiles of frames in time that grows with the logarithm of their length, while they move
/// forwards: it finds only the values at the ranks that matter. Thread-safe.
class FramePercentiles {
 public:
  /// Whether the call is a percentile in which each row counts once.
  static bool Suits(const AggregateCall& call);

  explicit FramePercentiles(const AggregateCall& call);

  /// `states` are those of the call: an array of values each.
  Column Results(const Batch& states, Rows begins, Rows ends) const;

 private:
  TypePtr value_type_;
  Column fractions_;
  Aggregates of_ranked_;  // Over (value, rank, count).
};

}  // namespace riffle
