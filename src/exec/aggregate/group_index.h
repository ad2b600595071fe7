#pragma once

#include <optional>

#include "exec/aggregate/group_key_packer.h"
#include "expr/aggregate/value_array.h"

namespace riffle {

/// Numbers distinct keys in order of arrival, and keeps a copy of each.
///
/// A row's keys become one word. If they pack into few bits, the word is the place in the table.
/// If they pack at all, equal words mean equal keys. Otherwise it is a hash, and the keys are
/// compared as well; two that collide make it start over with another seed.
class GroupIndex {
 public:
  explicit GroupIndex(const std::vector<ColumnType>& types, int redundant_bits = 0);

  /// The group of each row. There must be a key.
  PoolVector<uint32_t> Add(const Batch& keys);

  int64_t size() const { return size_; }
  Batch Keys();
  int64_t ByteSize() const;

 private:
  PoolVector<uint32_t> AddByWords(const Batch& keys);
  Batch StoredKeys() const;
  PoolVector<uint64_t> WordsOf(const Batch& keys);
  void Rebuild(int64_t more_rows);
  void Insert(std::span<const uint64_t> words, uint32_t* groups, uint32_t* first_rows);
  template <bool kIsDirect, bool kMostlyKnown>
  void InsertRows(std::span<const uint64_t> words, uint32_t begin, uint32_t* groups,
                  uint32_t* first_rows);

  std::vector<ValueArray> keys_;
  uint32_t size_ = 0;
  bool mostly_known_ = false;  // As the latest rows were.

  std::optional<GroupKeyPacker> packer_;  // Absent once it has given up.
  uint64_t seed_ = 0;
  bool is_direct_ = false;
  PoolVector<uint32_t> table_;
  PoolVector<uint64_t> words_;  // Of each group, unless the table is direct.

  // For a single coded key: its latest dictionary, and the group of each entry that has been seen.
  std::shared_ptr<const Column> dictionary_;
  PoolVector<uint32_t> entry_groups_;
};

}  // namespace riffle
