#pragma once

#include <memory>

#include "io/dataset.h"

namespace riffle {

/// This rank's share of a dataset: a contiguous run of its rows, as large as every other rank's
/// whatever the files and row groups are.
std::unique_ptr<Source> Scan(RankContext& context, const std::shared_ptr<const Dataset>& dataset);

}  // namespace riffle
