#pragma once

#include "exec/stages.h"

namespace riffle {

/// Ends the stage of `last` by giving each of its batches to `take`, on the thread that reads the
/// batch's split. Collective.
void Drain(Stages& stages, const Pipeline& last, const std::string& sink,
           const std::function<void(int split, Batch batch)>& take);

}  // namespace riffle
