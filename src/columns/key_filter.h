#pragma once

#include <limits>

#include "columns/batch.h"

namespace riffle {

/// Tells the rows that a reader has no use for, such as those whose key the other side of a join
/// lacks. Immutable and thread-safe.
class KeyFilter {
 public:
  virtual ~KeyFilter() = default;

  /// The rows that may be wanted, in order. `keys` holds the filter's columns and no others.
  virtual PoolVector<uint32_t> Select(const Batch& keys) const = 0;

  /// If the first key is held as a signed integer, no row outside these bounds is wanted.
  int64_t least = std::numeric_limits<int64_t>::min();
  int64_t greatest = std::numeric_limits<int64_t>::max();

  /// Whether it must see every row. Otherwise a scan drops a filter that keeps nearly all.
  bool is_required = false;
};

}  // namespace riffle
