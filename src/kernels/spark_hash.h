#pragma once

#include <span>

#include "columns/batch.h"

namespace riffle {

/// Spark's `hash` of the given columns: Murmur3 with seed 42, each value seeding the next.
/// Types that Spark lacks hash as the type that it reads them as.
PoolVector<uint32_t> SparkHashes(const Batch& batch, const arrow::Schema& schema,
                                 std::span<const int> columns);

/// The same for Spark's `xxhash64`.
PoolVector<uint64_t> SparkXxHashes(const Batch& batch, const arrow::Schema& schema,
                                   std::span<const int> columns);

}  // namespace riffle
