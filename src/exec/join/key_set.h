#pragma once

#include <memory>
#include <optional>

#include "columns/key_filter.h"
#include "columns/source.h"
#include "comm/rank_context.h"
#include "kernels/bloom_filter.h"

namespace riffle {

/// The values that one column has on all ranks together: exactly, as a bitmap, if they are
/// integers that lie close enough; otherwise as a Bloom filter. Thread-safe once made.
class KeySet {
 public:
  /// Collective; null on all ranks if there is no memory for it. `rows` is the table's, and
  /// `sought` about how many values will be looked for.
  static std::shared_ptr<const KeySet> Of(RankContext& context, const Source& source, int column,
                                          int64_t rows, int64_t sought);

  /// Whether a column's values are integers that would index a table directly. Collective.
  static bool AreDense(RankContext& context, const Source& source, int column, int64_t rows);

  /// Whether a column of type `a` can be sought among values of type `b`, and the other way round.
  static bool AreAlike(const TypePtr& a, const TypePtr& b);

  /// For a column of a type that is alike.
  static std::shared_ptr<KeyFilter> FilterFor(std::shared_ptr<const KeySet> set, TypePtr type);

  explicit KeySet(MemoryBudget& budget) : memory_(budget) {}

 private:
  class Filter;

  uint64_t span() const {
    return least_ > greatest_ ? 0 : static_cast<uint64_t>(greatest_) - least_ + 1;
  }
  void Add(const Column& column, const TypePtr& type);
  PoolVector<uint32_t> Select(const Column& column, const TypePtr& type) const;

  Reservation memory_;
  int64_t least_ = INT64_MIN;
  int64_t greatest_ = INT64_MAX;
  PoolVector<uint64_t> bits_;
  std::optional<BloomFilter> bloom_;
};

}  // namespace riffle
