#include "kernels/key_table.h"

#include <array>

#include "base/error.h"
#include "base/hash.h"
#include "columns/take.h"
#include "kernels/dense_index.h"

namespace riffle {
namespace {

/// The words of this many keys stay in the L1 cache.
constexpr size_t kChunkRows = 2048;

}  // namespace

KeyTable::KeyTable(EqualityKeys keys, HashIndex::Method method, const Shares& shares)
    : keys_(std::move(keys)) {
  constexpr uint64_t kMostSeeds = 16;
  const Buffer validity = keys_.Validity();
  const PoolVector<uint32_t> rows =
      validity ? RowsWhere(validity.view(), 1) : FirstRows(keys_.size);
  if (method == HashIndex::kTable && BuildPacked(rows, shares)) return;
  for (; seed_ < kMostSeeds; ++seed_) {
    const PoolVector<uint64_t> hashes = keys_.Hashes(seed_);
    index_ = HashIndex::Build(method, hashes, rows, shares);
    if (!HashesCollide(hashes)) return;
  }
  Fail("different join keys have the same hash under {} seeds", kMostSeeds);
}

bool KeyTable::BuildPacked(Rows rows, const Shares& shares) {
  packer_ = KeyPacker::For(keys_);
  is_dense_ = packer_ && IsDense(packer_->size(), keys_.size);
  if (!is_dense_ && keys_.HashesAreExact()) packer_.reset();
  if (!packer_) return false;
  PoolVector<uint64_t> words(keys_.size);
  shares(words.size(), [&](size_t begin, size_t end) {
    for (; begin < end; begin += kChunkRows) {
      Pack(keys_, begin, std::span(words).subspan(begin, std::min(kChunkRows, end - begin)));
    }
  });
  index_ = is_dense_ ? BuildDenseIndex(words, packer_->size(), rows, shares)
                     : HashIndex::Build(HashIndex::kTable, words, rows, shares);
  return true;
}

void KeyTable::Pack(const EqualityKeys& keys, size_t begin, std::span<uint64_t> words) const {
  packer_->Pack(keys, begin, words);
  if (!is_dense_) std::ranges::transform(words, words.begin(), Mix);
}

bool KeyTable::HashesCollide(std::span<const uint64_t> hashes) const {
  if (keys_.HashesAreExact() || is_unique()) return false;
  const Rows grouped = rows();
  PoolVector<uint8_t> equal(grouped.size() - 1, 1);
  keys_.ClearIfDifferent(grouped.first(equal.size()), keys_, grouped.last(equal.size()),
                         equal.data());
  for (size_t i = 0; i < equal.size(); ++i) {
    if (equal[i] == 0 && hashes[grouped[i]] == hashes[grouped[i + 1]]) return true;
  }
  return false;
}

PoolVector<Match> KeyTable::Find(const EqualityKeys& sought) const {
  PoolVector<Match> matches(sought.size);
  if (packer_) {
    std::array<uint64_t, kChunkRows> chunk;
    for (size_t begin = 0; begin < matches.size(); begin += kChunkRows) {
      const auto words = std::span(chunk).first(std::min(kChunkRows, matches.size() - begin));
      Pack(sought, begin, words);
      index_->Find(words, &matches[begin]);
    }
  } else if (keys_.columns.empty()) {
    std::ranges::fill(matches, Match{0, static_cast<uint32_t>(rows().size())});
  } else {
    index_->Find(sought.Hashes(seed_), matches.data());
  }
  if (const Buffer validity = sought.Validity()) {
    for (int64_t row = 0; row < sought.size; ++row) {
      matches[row].count *= validity.as<uint8_t>()[row];
    }
  }
  if (!packer_ && !keys_.HashesAreExact()) DropFalseMatches(sought, matches);
  return matches;
}

void KeyTable::DropFalseMatches(const EqualityKeys& sought, std::span<Match> matches) const {
  PoolVector<uint32_t> sought_rows(matches.size());
  size_t count = 0;
  for (uint32_t row = 0; row < matches.size(); count += matches[row++].count != 0) {
    sought_rows[count] = row;
  }
  sought_rows.resize(count);
  PoolVector<uint32_t> own_rows(count);
  for (size_t i = 0; i < count; ++i) own_rows[i] = rows()[matches[sought_rows[i]].begin];
  PoolVector<uint8_t> equal(count, 1);
  sought.ClearIfDifferent(sought_rows, keys_, own_rows, equal.data());
  for (size_t i = 0; i < count; ++i) matches[sought_rows[i]].count *= equal[i];
}

}  // namespace riffle
