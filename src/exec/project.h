#pragma once

#include "exec/stages.h"

namespace riffle {

/// Reads some columns of a split, each once, into batches as wide as the source, whose other
/// columns are empty. Expressions over the source can be evaluated on those.
void ReadInPlace(const Source& source, int split, std::vector<int> columns, const BatchSink& sink);

/// Collective. The number of each split's first row in the whole table, and then of the row after
/// this rank's last. Counts the rows unless the source knows them.
std::vector<int64_t> FirstRowNumbers(RankContext& context, const Source& source);

Pipeline Lower(Stages& stages, const ProjectNode& node, const Plan& plan);
Pipeline Lower(Stages& stages, const NumberRowsNode& node, const Plan& plan);

}  // namespace riffle
