#pragma once

#include "exec/stages.h"

namespace riffle {

Exprs PartitionKeys(const WindowNode& node);

/// Sorts by the partition and order keys together, so that a partition of any size spreads over
/// ranks and spills as a sort does. docs/windows.md describes the rest.
Pipeline Lower(Stages& stages, const WindowNode& node, const Plan& plan);

}  // namespace riffle
