#pragma once

#include "exec/stages.h"

// Results that are computed once and read often. They stay in a partition store, in their order
// and on the ranks that made them, so they spill and are checkpointed as any exchange is.

namespace riffle {

Pipeline Lower(Stages& stages, const SharedNode& node, const Plan& plan);
Pipeline Lower(Stages& stages, const CachedNode& node, const Plan& plan);
Pipeline Lower(Stages& stages, const HeldNode& node, const Plan& plan);

/// The same on all ranks, and in no other run. Collective, as are the two below.
uint64_t NewIdentity(Communicator& comm);

/// A leaf for rows that the ranks hold; see HeldTable.
PlanPtr PlanHeld(RankContext& context, std::shared_ptr<const Source> source, bool may_change,
                 uint64_t identity);

/// Computes what `lower` gives now, and makes a leaf of it. The checkpoint knows it by `plan`.
PlanPtr PlanKept(Stages& stages, const Plan& plan, const SchemaPtr& schema,
                 const std::function<Pipeline()>& lower);

}  // namespace riffle
