#pragma once

#include <memory>

#include "exec/stages.h"

namespace riffle {

/// `rows` rows of a table, after the first `offset`. Collective: unless the source knows them, each
/// rank counts its first rows, without reading any column, to learn which of them belong.
std::unique_ptr<Source> Limit(RankContext& context, std::unique_ptr<Source> input, int64_t rows,
                              int64_t offset = 0);

Pipeline Lower(Stages& stages, const LimitNode& node, const Plan& plan);

}  // namespace riffle
