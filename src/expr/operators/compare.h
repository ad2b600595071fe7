#pragma once

#include "expr/function.h"

namespace riffle {

enum class Relation { kEqual, kLess, kLessOrEqual };

/// Whether the relation holds in each row, NULLs aside. Either column may be a constant.
/// NaN equals itself and is the greatest number.
Column Compare(Relation relation, const TypePtr& type, const Column& a, const Column& b,
               int64_t rows);

/// Casts all arguments to one type in which they compare. Where only the first is not constant,
/// that is its own type if this holds the others exactly.
void MakeComparable(Request& call, bool needs_order);

ExprPtr ResolveIn(Request& call);

}  // namespace riffle
