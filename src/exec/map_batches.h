#pragma once

#include "exec/stages.h"

namespace riffle {

Pipeline Lower(Stages& stages, const MapBatchesNode& node, const Plan& plan);

}  // namespace riffle
