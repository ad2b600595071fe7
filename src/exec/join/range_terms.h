#pragma once

#include <optional>

#include "plan/join_spec.h"

namespace riffle {

/// The part of a join's condition that says that an interval of the left overlaps one of the
/// right: left.low <= right.high AND right.low <= left.high. A point is both ends of its interval.
struct RangeTerms {
  /// One side's low end against the other's high end, each over its own side's columns.
  struct Inequality {
    ExprPtr low;
    ExprPtr high;  ///< Of the same type.
    bool is_strict = false;
  };

  /// Nothing unless the condition has at least one such inequality.
  static std::optional<RangeTerms> Find(const JoinSpec& spec);

  BySide<std::optional<Inequality>> by_low_side;
  ExprPtr rest;  ///< What is left to check of a pair that satisfies them; may be null.
};

}  // namespace riffle
