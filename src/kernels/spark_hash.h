#pragma once

#include <span>

#include "columns/batch.h"

namespace riffle {

/// Spark's `hash` of the given columns: Murmur3 with seed 42, each value seeding the next.
/// Types that Spark lacks hash as the type that it reads them as.
PoolVector<uint32_t> SparkHashes(const Batch& batch, const arrow::Schema& schema,
                                 std::span<const int> columns);

/// That hash modulo `count`: the partition or bucket that Spark puts each row in.
PoolVector<uint32_t> SparkPartitions(const Batch& batch, const arrow::Schema& schema,
                                     std::span<const int> columns, int32_t count);

/// Spark's `xxhash64` of the given columns.
PoolVector<uint64_t> SparkXxHashes(const Batch& batch, const arrow::Schema& schema,
                                   std::span<const int> columns);

}  // namespace riffle
