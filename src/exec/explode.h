#pragma once

#include "exec/stages.h"

namespace riffle {

/// Streams: its batches keep to the batch size however long the arrays are.
Pipeline Lower(Stages& stages, const ExplodeNode& node, const Plan& plan);

}  // namespace riffle
