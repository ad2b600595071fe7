#pragma once

#include <memory>
#include <span>

#include "columns/batch.h"
#include "kernels/shares.h"

namespace riffle {

/// The rows that have some key: `count` entries of an index's `rows`, from `begin` on.
struct Match {
  uint32_t begin;
  uint32_t count;
};

/// Finds the rows that have a given hash. Thread-safe once built.
class HashIndex {
 public:
  enum Method {
    kTable,  ///< Open addressing.
    kMerge,  ///< Sorts the indexed hashes and the sought ones, and merges the two.
  };

  /// The most memory that an index takes for each row, while it is being built.
  static constexpr int64_t kBytesPerRow = 64;

  /// Indexes `rows`, which ascend; `hashes` is by row number.
  static std::unique_ptr<HashIndex> Build(Method method, std::span<const uint64_t> hashes,
                                          Rows rows, const Shares& shares = OneShare);

  virtual ~HashIndex() = default;

  /// A hash that is absent gets a count of 0.
  virtual void Find(std::span<const uint64_t> hashes, Match* out) const = 0;

  /// The indexed rows, with those of one hash together.
  Rows rows() const { return rows_; }

  int64_t distinct() const { return distinct_; }

  /// Whether no two rows have the same hash.
  bool is_unique() const { return distinct_ == rows_.size(); }

  virtual int64_t ByteSize() const = 0;

 protected:
  PoolVector<uint32_t> rows_;
  size_t distinct_ = 0;
};

}  // namespace riffle
