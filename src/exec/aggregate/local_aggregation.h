#pragma once

#include "exec/split_runs.h"
#include "expr/aggregate/aggregates.h"

namespace riffle {

/// Turns rows into keys and states, merging those of a group while that pays. The result is for an
/// exchange, which reads all columns, once; a group's states are in the order of its rows.
///
/// Each branch gives every row keys, and then the inputs of `aggregates`. Grouping sets have a
/// branch each, because some reduce well and others not at all.
std::unique_ptr<Source> AggregateLocally(RankContext& context, SplitRuns input,
                                         std::vector<Exprs> branches, const Aggregates& aggregates,
                                         SchemaPtr keys_and_states);

}  // namespace riffle
