#pragma once

#include <optional>

#include "expr/expression.h"
#include "kernels/range_classifier.h"

namespace riffle {

/// One end of some rows' intervals.
struct IntervalEnds {
  /// A row for which the expression fails is left open at this end. The whole condition then
  /// decides, and fails only for a pair that would have got as far as that term.
  static IntervalEnds Of(const Expr& end, const Batch& batch);

  /// Clears the flags of the rows whose end is NULL, making the flags if there are none.
  void ExcludeNulls(Buffer& usable) const;

  Column values;
  std::vector<uint32_t> open_rows;
};

/// Turns ends into words of the same order. Text and wide numbers become ranks among some known
/// values, so their words are only exact in a comparison with one of those. Thread-safe.
class EndWords {
 public:
  EndWords(TypePtr type, const Column& known);

  PoolVector<uint64_t> Of(const IntervalEnds& ends, uint64_t open_word) const;

 private:
  TypePtr type_;
  std::optional<RangeClassifier> ranks_;
};

}  // namespace riffle
