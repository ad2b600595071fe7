#pragma once

#include <optional>

#include "exec/stages.h"

namespace riffle {

/// Collective. Joins each bucket of one side with the same of the other, if they have such buckets.
std::optional<Pipeline> JoinByBucket(Stages& stages, const JoinNode& node, const Plan& plan);

}  // namespace riffle
