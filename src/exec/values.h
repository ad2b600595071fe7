#pragma once

#include "exec/stages.h"

// Tables that a query spells out. Each rank takes an equal run of the rows.

namespace riffle {

Pipeline Lower(Stages& stages, const ValuesNode& node, const Plan& plan);
Pipeline Lower(Stages& stages, const RangeNode& node, const Plan& plan);

}  // namespace riffle
