#pragma once

#include "exec/stages.h"

// Results that are computed once and read often. They stay in a partition store, in their order
// and on the ranks that made them, so they spill and are checkpointed as any exchange is.

namespace riffle {

Pipeline Lower(Stages& stages, const SharedNode& node, const Plan& plan);
Pipeline Lower(Stages& stages, const CachedNode& node, const Plan& plan);

}  // namespace riffle
