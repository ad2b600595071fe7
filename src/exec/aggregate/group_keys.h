#pragma once

#include "shuffle/exchange.h"

// The keys of groups: NULL equals NULL, and all else compares by its bytes.

namespace riffle {

/// Gives values that Spark puts in one group the same bytes: one NaN, and no -0.0.
Column CanonicalKey(const Column& column, const TypePtr& type);

/// Under another seed, other keys collide.
PoolVector<uint64_t> HashKeys(const Batch& keys, uint64_t seed);

/// A byte for each row i: whether it equals row other_rows[i] of `other`.
PoolVector<uint8_t> SameKeys(const Batch& keys, const Batch& other, Rows other_rows);

/// Routes rows by their first columns, which have the given types. `depth` counts how many times
/// these rows were routed before.
Router KeyRouter(const std::vector<ColumnType>& key_types, uint32_t partitions, int depth);

/// Keys in one partition of a router at depth 0 differ even without this many of their lowest bits.
/// So a dense range of integers is dense again in each partition.
int RedundantLowBits(const std::vector<ColumnType>& key_types, uint32_t partitions);

}  // namespace riffle
