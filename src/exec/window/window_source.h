#pragma once

#include <memory>

#include "columns/source.h"
#include "comm/rank_context.h"
#include "plan/plan.h"

namespace riffle {

/// Adds a window's columns to its sorted input, whose splits have exact extents and which it frees.
///
///   sorted rows -> pieces, stored -> directory of pieces <=> ranks that share a group
///                                 -> pieces that frames end in <=> ranks that need them
///
/// Collective. The result's splits are those of `sorted`, and are computed as they are read.
std::unique_ptr<Source> ComputeWindow(RankContext& context, std::unique_ptr<Source> sorted,
                                      const WindowNode& node, SchemaPtr output);

}  // namespace riffle
