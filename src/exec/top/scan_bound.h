#pragma once

#include "exec/stages.h"

namespace riffle {

/// The input of `top`. If that reads a large table, its scan drops the rows whose first key is
/// worse than that of enough others, and so skips row groups and pages. Collective.
PlanPtr WithBoundedScan(Stages& stages, const TopNode& top);

}  // namespace riffle
