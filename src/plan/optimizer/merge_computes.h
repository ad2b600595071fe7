#pragma once

#include "plan/optimizer/relation.h"

namespace riffle::optimizer {

/// If `step` and its input both compute columns, moves up each value that is trivial or read only
/// once. `needed` is what is read above. As in Spark, a CASE above then guards the value.
RelationPtr MergeComputes(const RelationPtr& step, const IdSet& needed);

}  // namespace riffle::optimizer
