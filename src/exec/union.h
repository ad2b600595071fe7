#pragma once

#include "exec/stages.h"

namespace riffle {

/// No row moves: each rank has its splits of the first input, then those of the second, and so on.
Pipeline Lower(Stages& stages, const UnionNode& node, const Plan& plan);

}  // namespace riffle
