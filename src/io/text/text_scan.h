#pragma once

#include <map>
#include <memory>

#include "io/scan_splits.h"

namespace riffle {

/// Collective. For each text file in this rank's share, a TableFile with only this rank's sections,
/// which may be none. A section is always read whole.
std::map<int, std::shared_ptr<const TableFile>> OpenTextShares(
    RankContext& context, const Dataset& dataset, const std::vector<SizedPiece>& share);

}  // namespace riffle
