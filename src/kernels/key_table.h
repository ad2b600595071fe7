#pragma once

#include <memory>

#include "kernels/hash_index.h"
#include "kernels/key_hash.h"

namespace riffle {

/// Finds the rows that have a given key. Rows with a NULL key are never found, and find nothing.
/// Thread-safe once built.
class KeyTable {
 public:
  explicit KeyTable(EqualityKeys keys, HashIndex::Method method = HashIndex::kTable);

  PoolVector<Match> Find(const EqualityKeys& sought) const;

  /// What matches refer to.
  Rows rows() const { return index_->rows(); }
  bool is_unique() const { return index_->is_unique(); }

 private:
  bool HashesCollide(std::span<const uint64_t> hashes) const;

  /// Empties the matches whose key has only the hash in common with what was sought.
  void DropFalseMatches(const EqualityKeys& sought, std::span<Match> matches) const;

  EqualityKeys keys_;
  uint64_t seed_ = 0;  // One under which no two different keys here have the same hash.
  std::unique_ptr<HashIndex> index_;
};

}  // namespace riffle
