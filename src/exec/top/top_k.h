#pragma once

#include "exec/stages.h"

namespace riffle {

/// Each thread keeps the best rows that it has seen, and one thread sorts what they kept.
/// Where those would be many, it is a sort and a limit.
Pipeline Lower(Stages& stages, const TopNode& node, const Plan& plan);

}  // namespace riffle
