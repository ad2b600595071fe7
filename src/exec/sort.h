#pragma once

#include <memory>
#include <vector>

#include "columns/source.h"
#include "comm/rank_context.h"
#include "kernels/key_column.h"

namespace riffle {

/// A stable sample-sort. Collective: it runs the exchange. Each split of the result is a range of
/// keys, which is sorted when it is read; one too large for a thread's memory is cut again first.
std::unique_ptr<Source> Sort(RankContext& context, Source& input, const std::vector<SortKey>& keys,
                             uint32_t partitions);

}  // namespace riffle
