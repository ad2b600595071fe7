#pragma once

#include "io/scan.h"
#include "io/scan_splits.h"

namespace riffle {

/// Tries the tests on a few thousand rows of the splits. Puts first those that remove the most rows
/// for their cost, drops optional ones that remove few, and returns the share of rows that pass.
double ArrangeTests(const DatasetReader& reader, const Splits& splits, const Tuning& tuning,
                    std::vector<RowTest>& tests);

}  // namespace riffle
