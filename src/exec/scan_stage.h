#pragma once

#include "exec/stages.h"

namespace riffle {

Pipeline Lower(Stages& stages, const ScanNode& node, const Plan& plan);
Pipeline Lower(Stages& stages, const GenerateNode& node, const Plan& plan);

}  // namespace riffle
