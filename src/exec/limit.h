#pragma once

#include <memory>

#include "exec/stages.h"

namespace riffle {

/// The first `rows` rows of a table. Collective: each rank counts its first rows, without
/// reading any column, to learn how many of them belong.
std::unique_ptr<Source> Limit(RankContext& context, std::unique_ptr<Source> input, int64_t rows);

Pipeline Lower(Stages& stages, const LimitNode& node, const Plan& plan);

}  // namespace riffle
