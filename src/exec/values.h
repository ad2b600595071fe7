#pragma once

#include "exec/stages.h"

// Tables that a query spells out. Each rank takes an equal run of the rows.

namespace riffle {

Pipeline Lower(Stages& stages, const ValuesNode& node, const Plan& plan);
Pipeline Lower(Stages& stages, const RangeNode& node, const Plan& plan);

/// Makes some columns of a run of a rank's rows. Threads call it at the same time.
using RowMaker = std::function<Batch(int64_t first, int64_t count, std::span<const int> columns)>;

/// A rank's share of a table, whose rows are made whenever they are read.
std::unique_ptr<Source> ComputeRows(const RankContext& context, SchemaPtr schema, Extent own,
                                    RowMaker make);

}  // namespace riffle
