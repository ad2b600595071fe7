#pragma once

#include "plan/optimizer/correlation.h"

namespace riffle::optimizer {

/// Adds to `input` the two columns of `step`, an IN subquery, by hash joins with `haystack`.
RelationPtr JoinForIn(Query& query, RelationPtr input, const Relation& step, Uncorrelated haystack);

}  // namespace riffle::optimizer
