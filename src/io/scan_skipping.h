#pragma once

#include "io/scan.h"
#include "io/scan_splits.h"

namespace riffle {

/// The files that their names and key=value folders do not rule out, without opening any. Removes
/// the tests that all their rows pass.
std::vector<SizedPiece> FilesToRead(const DatasetReader& reader, std::vector<RowTest>& tests);

/// Collective. The runs of sections in `files` that `exclusion` does not select.
std::vector<SizedPiece> SectionsToRead(RankContext& context, const DatasetReader& reader,
                                       const std::vector<SizedPiece>& files,
                                       const RowTest& exclusion);

}  // namespace riffle
