#pragma once

#include "columns/source.h"

namespace riffle {

struct Plan;

/// A guess at a plan's result on all ranks together. Not collective, and the same on every rank.
Extent EstimateExtent(const Plan& plan);

}  // namespace riffle
