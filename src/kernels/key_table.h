#pragma once

#include <memory>

#include "kernels/hash_index.h"
#include "kernels/key_packer.h"

namespace riffle {

/// Finds the rows that have a given key. Rows with a NULL key are never found, and find nothing.
/// Thread-safe once built.
class KeyTable {
 public:
  explicit KeyTable(EqualityKeys keys, HashIndex::Method method = HashIndex::kTable,
                    const Shares& shares = OneShare);

  PoolVector<Match> Find(const EqualityKeys& sought) const;

  /// What matches refer to.
  Rows rows() const { return index_->rows(); }
  bool is_unique() const { return index_->is_unique(); }

  int64_t distinct() const { return index_->distinct(); }

  /// Without the keys.
  int64_t ByteSize() const { return index_->ByteSize(); }

 private:
  /// Integer keys become one word, if that makes them dense or spares comparing them.
  bool BuildPacked(Rows rows, const Shares& shares);
  void Pack(const EqualityKeys& keys, size_t begin, std::span<uint64_t> words) const;

  bool HashesCollide(std::span<const uint64_t> hashes) const;

  /// Empties the matches whose key has only the hash in common with what was sought.
  void DropFalseMatches(const EqualityKeys& sought, std::span<Match> matches) const;

  EqualityKeys keys_;
  uint64_t seed_ = 0;  // One under which no two different keys here have the same hash.
  std::optional<KeyPacker> packer_;
  bool is_dense_ = false;
  std::unique_ptr<HashIndex> index_;
};

}  // namespace riffle
