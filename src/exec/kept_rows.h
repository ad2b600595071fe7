#pragma once

#include "exec/stages.h"

// Results that are computed once and read often. They stay in a partition store, in their order
// and on the ranks that made them, so they spill and are checkpointed as any exchange is.

namespace riffle {

Pipeline Lower(Stages& stages, const SharedNode& node, const Plan& plan);
Pipeline Lower(Stages& stages, const CachedNode& node, const Plan& plan);
Pipeline Lower(Stages& stages, const HeldNode& node, const Plan& plan);

/// Computes `input` now. The checkpoint knows its rows as those of `plan`.
std::shared_ptr<const Source> Keep(Stages& stages, const Plan& plan, const Plan& input);

}  // namespace riffle
