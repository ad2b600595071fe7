#include "exec/aggregate/group_index.h"

#include <bit>

#include "base/byte_size.h"
#include "base/hash.h"
#include "base/simd.h"
#include "columns/take.h"
#include "exec/aggregate/group_keys.h"

namespace riffle {
namespace {

constexpr uint32_t kEmpty = UINT32_MAX;

RIFFLE_SIMD void MixAll(uint64_t* words, size_t count) {
  for (size_t i = 0; i < count; ++i) words[i] = Mix(words[i]);
}

}  // namespace

GroupIndex::GroupIndex(const std::vector<ColumnType>& types, int redundant_bits)
    : keys_(types.begin(), types.end()), packer_(std::in_place, types, redundant_bits) {}

PoolVector<uint32_t> GroupIndex::Add(const Batch& keys) {
  constexpr int64_t kLeastRowsPerEntry = 8;
  const Column& key = keys.columns[0];
  if (keys.columns.size() > 1 || key.layout != Column::kCoded || key.validity ||
      key.dictionary->size * kLeastRowsPerEntry > key.size) {
    return AddByWords(keys);
  }
  const Rows codes(key.codes(), key.size);
  if (std::exchange(dictionary_, key.dictionary) == key.dictionary) {
    PoolVector<uint32_t> groups(keys.rows);
    Gather(reinterpret_cast<const char*>(entry_groups_.data()), sizeof(uint32_t), codes,
           reinterpret_cast<char*>(groups.data()));
    if (RangeOf(groups.data(), groups.size()).max != kEmpty) return groups;
  } else {
    entry_groups_.assign(key.dictionary->size, kEmpty);
  }
  PoolVector<uint32_t> groups = AddByWords(keys);
  for (size_t row = 0; row < codes.size(); ++row) entry_groups_[codes[row]] = groups[row];
  return groups;
}

PoolVector<uint32_t> GroupIndex::AddByWords(const Batch& keys) {
  PoolVector<uint32_t> groups(keys.rows);
  PoolVector<uint32_t> first_rows(keys.rows + 1);
  for (;; ++seed_, Rebuild(keys.rows)) {
    const uint32_t before = size_;
    Insert(WordsOf(keys), groups.data(), first_rows.data());
    for (size_t i = 0; i < keys_.size(); ++i) {
      keys_[i].Append(keys.columns[i], Rows(first_rows).first(size_ - before));
    }
    mostly_known_ = size_ - before < keys.rows / 32;
    if (packer_ || !std::ranges::contains(SameKeys(keys, StoredKeys(), groups), 0)) return groups;
    size_ = before;
    for (ValueArray& stored : keys_) stored.Truncate(before);
  }
}

/// Also makes the table ready for them.
PoolVector<uint64_t> GroupIndex::WordsOf(const Batch& keys) {
  PoolVector<uint64_t> words;
  bool is_stale = table_.empty();
  if (packer_) {
    words.resize(keys.rows);
    const bool suits = packer_->Suits(keys);
    if (!suits || !packer_->Pack(keys, words)) {
      is_stale = true;
      if (!suits || !packer_->Widen() || !packer_->Pack(keys, words)) packer_.reset();
    }
  }
  if (is_stale || (!is_direct_ && 2 * (size_ + keys.rows) > table_.size())) Rebuild(keys.rows);
  if (!packer_) return HashKeys(keys, seed_);
  if (!is_direct_) MixAll(words.data(), words.size());
  return words;
}

void GroupIndex::Rebuild(int64_t more_rows) {
  const size_t slots = std::bit_ceil<size_t>(std::max<size_t>(3 * (size_ + more_rows), 64));
  is_direct_ = packer_ && packer_->bits() <= std::countr_zero(slots) + 2;
  table_ = PoolVector<uint32_t>();
  table_.resize(is_direct_ ? size_t{1} << packer_->bits() : slots, kEmpty);
  words_ = PoolVector<uint64_t>();
  if (size_ == 0) return;

  PoolVector<uint64_t> words(size_);
  if (packer_) {
    packer_->Pack(StoredKeys(), words);
    if (!is_direct_) MixAll(words.data(), words.size());
  } else {
    words = HashKeys(StoredKeys(), seed_);
  }
  PoolVector<uint32_t> unused(2 * words.size() + 1);
  size_ = 0;
  mostly_known_ = true;  // Its branches are as easy to predict when none is known.
  Insert(words, unused.data(), unused.data() + words.size());
  if (size_ == words.size()) return;
  size_ = words.size();
  ++seed_;
  Rebuild(more_rows);
}

void GroupIndex::Insert(std::span<const uint64_t> words, uint32_t* groups, uint32_t* first_rows) {
  // Blocks of rows first fetch what they will need, so that they wait for memory only once.
  constexpr size_t kCachedSlots = 64 * kKiB;
  constexpr size_t kBlockRows = 256;
  if (!is_direct_) words_.resize(size_ + words.size() + 1);
  const bool prefetches = table_.size() > kCachedSlots && size_ > kCachedSlots / 8;
  const int shift = is_direct_ ? 0 : 64 - std::countr_zero(table_.size());
  const uint32_t before = size_;
  for (size_t begin = 0, end = 0; begin < words.size(); begin = end) {
    end = prefetches ? std::min(begin + kBlockRows, words.size()) : words.size();
    for (size_t row = begin; prefetches && row < end; ++row) {
      __builtin_prefetch(&table_[words[row] >> shift]);
    }
    for (size_t row = begin; prefetches && !is_direct_ && row < end; ++row) {
      __builtin_prefetch(&words_[std::min(table_[words[row] >> shift], size_)]);
    }
    const auto insert = is_direct_ ? (mostly_known_ ? &GroupIndex::InsertRows<true, true>
                                                    : &GroupIndex::InsertRows<true, false>)
                                   : (mostly_known_ ? &GroupIndex::InsertRows<false, true>
                                                    : &GroupIndex::InsertRows<false, false>);
    (this->*insert)(words.first(end), begin, groups, first_rows + (size_ - before));
  }
}

/// Unless nearly all rows are of known groups, whether one is new is too hard to predict: the
/// loop then treats it as new, and counts it only if it is.
template <bool kIsDirect, bool kMostlyKnown>
void GroupIndex::InsertRows(std::span<const uint64_t> words, uint32_t begin,
                            uint32_t* __restrict groups, uint32_t* __restrict first_rows) {
  uint32_t* __restrict table = table_.data();
  uint64_t* __restrict known = words_.data();
  const int shift = 64 - std::countr_zero(table_.size());
  const size_t mask = table_.size() - 1;
  const uint32_t before = size_;
  uint32_t next = size_;
  for (size_t row = begin; row < words.size(); ++row) {
    const uint64_t word = words[row];
    size_t slot = kIsDirect ? word : word >> shift;
    uint32_t group = table[slot];
    if (kMostlyKnown && group != kEmpty && (kIsDirect || known[group] == word)) [[likely]] {
      groups[row] = group;
      continue;
    }
    group = std::min(group, next);
    if (!kIsDirect) {
      known[next] = word;
      while (known[group] != word) {
        slot = (slot + 1) & mask;
        group = std::min(table[slot], next);
      }
    }
    table[slot] = groups[row] = group;
    first_rows[next - before] = row;
    next += group == next;
  }
  size_ = next;
}

Batch GroupIndex::StoredKeys() const {
  Batch keys{size_, {}};
  for (const ValueArray& stored : keys_) keys.columns.push_back(stored.View());
  return keys;
}

Batch GroupIndex::Keys() {
  Batch keys{size_, {}};
  for (const ValueArray& stored : keys_) keys.columns.push_back(stored.Copy());
  if (packer_) packer_->CodeRepeatedText(keys);
  return keys;
}

int64_t GroupIndex::ByteSize() const {
  int64_t bytes = table_.capacity() * sizeof(uint32_t) + words_.capacity() * sizeof(uint64_t);
  for (const ValueArray& stored : keys_) bytes += stored.ByteSize();
  return bytes + (packer_ ? packer_->ByteSize() : 0);
}

}  // namespace riffle
