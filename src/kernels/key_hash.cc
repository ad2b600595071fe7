#include "kernels/key_hash.h"

#include "base/hash.h"
#include "base/same_bytes.h"
#include "base/simd.h"
#include "columns/take.h"

namespace riffle {
namespace {

RIFFLE_SIMD void MixIn(const uint64_t* words, size_t count, uint64_t* __restrict hashes) {
  for (size_t i = 0; i < count; ++i) hashes[i] = Mix(hashes[i] ^ words[i]);
}

void HashValues(const Column& values, uint64_t seed, uint64_t* out) {
  if (values.layout != Column::kCoded || values.dictionary->size > values.size) {
    for (int64_t row = 0; row < values.size; ++row) out[row] = HashText(values.BytesAt(row), seed);
    return;
  }
  PoolVector<uint64_t> entries(values.dictionary->size);
  HashValues(*values.dictionary, seed, entries.data());
  Gather(reinterpret_cast<const char*>(entries.data()), sizeof(uint64_t),
         Rows(values.codes(), values.size), reinterpret_cast<char*>(out));
}

}  // namespace

void ClearIfOtherBytes(const Column& a, const Column& b, uint8_t* flags) {
  constexpr int64_t kAhead = 24;  // The bytes lie all over memory.
  for (int64_t i = 0; i < a.size; ++i) {
    for (const Column* side : {&a, &b}) {
      __builtin_prefetch(side->BytesAt(std::min(i + kAhead, a.size - 1)).data());
    }
    flags[i] &= SameBytes(a.BytesAt(i), b.BytesAt(i));
  }
}

Buffer EqualityKeys::Validity() const {
  Buffer all = usable;
  for (const KeyColumn& key : columns) {
    const Buffer& own = key.values.validity;
    if (!own) continue;
    const Buffer before = std::exchange(all, all ? Buffer::Allocate(size) : own);
    if (before) std::ranges::transform(before.view(), own.view(), all.data(), std::bit_and());
  }
  return all;
}

PoolVector<uint64_t> EqualityKeys::Hashes(uint64_t seed) const {
  PoolVector<uint64_t> hashes(size, seed);
  PoolVector<uint64_t> words(size);
  for (const KeyColumn& key : columns) {
    if (key.is_one_word()) {
      key.LoadWords(0, nullptr, size, words.data());
    } else {
      HashValues(key.values, seed, words.data());
    }
    MixIn(words.data(), size, hashes.data());
  }
  return hashes;
}

bool EqualityKeys::HashesAreExact() const {
  return columns.empty() || (columns.size() == 1 && columns[0].is_one_word());
}

void EqualityKeys::ClearIfDifferent(Rows rows, const EqualityKeys& other, Rows other_rows,
                                    uint8_t* flags) const {
  PoolVector<uint64_t> words(rows.size());
  PoolVector<uint64_t> other_words(rows.size());
  for (size_t index = 0; index < columns.size() && !rows.empty(); ++index) {
    const KeyColumn& key = columns[index];
    const KeyColumn& other_key = other.columns[index];
    if (key.is_one_word()) {
      key.LoadWords(0, rows.data(), rows.size(), words.data());
      other_key.LoadWords(0, other_rows.data(), rows.size(), other_words.data());
      for (size_t i = 0; i < rows.size(); ++i) flags[i] &= words[i] == other_words[i];
    } else {
      ClearIfOtherBytes(Decoded(Take(key.values, rows)),
                        Decoded(Take(other_key.values, other_rows)), flags);
    }
  }
}

}  // namespace riffle
