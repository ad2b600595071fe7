#pragma once

#include "exec/stages.h"

namespace riffle {

/// Hash aggregation, as docs/aggregation.md describes it:
///   rows -> local tables, while they reduce -> states ==> exchange by key ==> a table a partition
Pipeline Lower(Stages& stages, const AggregateNode& node, const Plan& plan);

}  // namespace riffle
