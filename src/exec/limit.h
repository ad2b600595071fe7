#pragma once

#include <memory>

#include "columns/source.h"
#include "comm/rank_context.h"

namespace riffle {

/// The first `rows` rows of a table. Collective: each rank counts its first rows, without
/// reading any column, to learn how many of them belong.
std::unique_ptr<Source> Limit(RankContext& context, std::unique_ptr<Source> input, int64_t rows);

}  // namespace riffle
