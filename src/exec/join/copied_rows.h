#pragma once

#include <memory>

#include "columns/source.h"
#include "shuffle/exchange.h"

// A row that is copied to several partitions may match in some and not in others, so no one of
// them can tell whether it stands alone in the result. Such a side travels with tags, and a second
// join sets its copied rows against the numbers of those that matched anywhere.

namespace riffle {

/// The columns that follow a tagged side's own.
enum Tag {
  kRoleTag,       ///< A Role.
  kNumberTag,     ///< The same for the copies of one row, and for no others.
  kPartitionTag,  ///< Where it goes.
  kTags,
};

SchemaPtr WithTags(const SchemaPtr& schema);

/// Gives each row once for every partition that `route` sends it to, with tags. Its first copy is
/// the one at home. Collective.
std::unique_ptr<Source> TaggedCopies(RankContext& context, std::unique_ptr<Source> input,
                                     Router route, uint32_t partitions);

Router RouteByTag(uint32_t partitions);

}  // namespace riffle
