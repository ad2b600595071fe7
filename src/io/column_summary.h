#pragma once

#include <optional>

#include "base/simd.h"
#include "io/dataset.h"

namespace riffle {

/// What footers and a small sample say of a column. All are estimates, for choosing among plans.
struct ColumnSummary {
  int64_t rows = 0;
  int64_t bytes = 0;  ///< In memory.
  int64_t nulls = 0;
  int64_t distinct = 0;  ///< 0 if it is not known.

  /// Of a column that is held as numbers, as they are held: days for dates, no point in decimals.
  std::optional<Range<double>> range;
};

/// Collective the first time for each column. The same on every rank and any number of them.
ColumnSummary SummarizeColumn(RankContext& context, const Dataset& dataset, int column);

/// The summary if it has been made. Not collective.
std::optional<ColumnSummary> KnownSummary(const Dataset& dataset, int column);

}  // namespace riffle
