#pragma once

#include "shuffle/exchange.h"

namespace riffle {

/// An exchange within one thread, of the rows that `read` streams. The store uses `own_bytes` of
/// the thread's memory before it asks the budget, and is not yet sealed.
std::unique_ptr<PartitionStore> StoreLocally(RankContext& context, const arrow::Schema& schema,
                                             uint32_t partitions, const Router& route,
                                             int64_t own_bytes,
                                             const std::function<void(const BatchSink&)>& read);

}  // namespace riffle
