#pragma once

#include "exec/stages.h"

namespace riffle {

/// For a filter that keeps the first few ranks of a window's partitions: its input, without most
/// of the rows that rank lower, which are dropped before they are sorted. For any other filter, its
/// input as it is. Collective.
PlanPtr WithoutLowRanks(Stages& stages, const FilterNode& filter, const Plan& plan);

}  // namespace riffle
