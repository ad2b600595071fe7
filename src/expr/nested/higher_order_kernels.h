#pragma once

#include "expr/nested/bound_lambda.h"

// Each applies its lambdas to the elements of all rows at once. The first argument is an array, or
// a map where that makes sense; its lambda then takes (key, value), and otherwise (element, index).

namespace riffle {

Column Transform(const Inputs& in, const BoundLambda& lambda);

/// `member` is 0 for the keys and 1 for the values.
Column TransformEntries(const Inputs& in, const BoundLambda& lambda, int member);

Column KeepElements(const Inputs& in, const BoundLambda& condition);

/// `decisive` if the condition is that for some element; else NULL if it is for one; else the
/// other.
Column Quantify(const Inputs& in, const BoundLambda& condition, bool decisive);

Column ZipWith(const Inputs& in, const BoundLambda& lambda);

/// The second argument is the first state. `finish` may be null.
Column Reduce(const Inputs& in, const BoundLambda& merge, const BoundLambda* finish);

Column SortByComparator(const Inputs& in, const BoundLambda& comparator);

}  // namespace riffle
