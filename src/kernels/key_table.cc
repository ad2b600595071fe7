#include "kernels/key_table.h"

#include "base/error.h"
#include "columns/take.h"

namespace riffle {

KeyTable::KeyTable(EqualityKeys keys, HashIndex::Method method) : keys_(std::move(keys)) {
  constexpr uint64_t kMostSeeds = 16;
  const Buffer validity = keys_.Validity();
  const PoolVector<uint32_t> rows =
      validity ? RowsWhere(validity.view(), 1) : FirstRows(keys_.size);
  for (; seed_ < kMostSeeds; ++seed_) {
    const PoolVector<uint64_t> hashes = keys_.Hashes(seed_);
    index_ = HashIndex::Build(method, hashes, rows);
    if (!HashesCollide(hashes)) return;
  }
  Fail("different join keys have the same hash under {} seeds", kMostSeeds);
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
  index_->Find(sought.Hashes(seed_), matches.data());
  if (const Buffer validity = sought.Validity()) {
    for (int64_t row = 0; row < sought.size; ++row) {
      matches[row].count *= validity.as<uint8_t>()[row];
    }
  }
  if (!keys_.HashesAreExact()) DropFalseMatches(sought, matches);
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
