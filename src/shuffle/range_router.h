#pragma once

#include <vector>

#include "kernels/key_column.h"
#include "shuffle/exchange.h"

namespace riffle {

/// Routes a table's rows into `partitions` ranges of `keys` with equal numbers of rows. Equal keys
/// are cut apart by position where they would overfill a range. Collective: it samples the table.
Router RangeRouter(RankContext& context, const Source& source, const std::vector<SortKey>& keys,
                   uint32_t partitions);

/// The same in two steps, of which the first is collective and gives bytes that can be saved.
std::string ChooseRanges(RankContext& context, const Source& source,
                         const std::vector<SortKey>& keys, uint32_t partitions);
Router RangeRouter(const SchemaPtr& schema, const std::vector<SortKey>& keys, uint32_t partitions,
                   std::string_view ranges);

/// The same for Subdivide. Unless the partition is a single row, no range gets all of it.
Router RangeRouter(RankContext& context, const SchemaPtr& schema, const PartitionStore& store,
                   int partition, const std::vector<SortKey>& keys, uint32_t partitions);

}  // namespace riffle
