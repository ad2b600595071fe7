#include "kernels/key_table.h"

#include <arrow/type_fwd.h>
#include <gtest/gtest.h>

#include "base/hash.h"
#include "kernels/bloom_filter.h"

namespace riffle {
namespace {

using Pair = std::array<uint64_t, 2>;

EqualityKeys KeysFrom(const std::vector<Pair>& pairs) {
  EqualityKeys keys{std::ssize(pairs), {}};
  for (const int index : {0, 1}) {
    const Column column = Column::Fixed(sizeof(uint64_t), keys.size);
    for (int64_t row = 0; row < keys.size; ++row) column.as<uint64_t>()[row] = pairs[row][index];
    keys.columns.emplace_back(column, arrow::uint64());
  }
  return keys;
}

TEST(KeyTableTest, TellsApartKeysWithTheSameHash) {
  const Pair one = {1, 0};
  const Pair twin = {2, Mix(1) ^ Mix(2)};
  const PoolVector<uint64_t> hashes = KeysFrom({one, twin}).Hashes();
  ASSERT_EQ(hashes[0], hashes[1]);
  for (const auto method : {HashIndex::kTable, HashIndex::kMerge}) {
    EXPECT_EQ(KeyTable(KeysFrom({one}), method).Find(KeysFrom({twin}))[0].count, 0);
    const KeyTable both(KeysFrom({one, twin, one}), method);
    const PoolVector<Match> matches = both.Find(KeysFrom({twin, one}));
    EXPECT_EQ(matches[0].count, 1);
    EXPECT_EQ(both.rows()[matches[0].begin], 1);
    EXPECT_EQ(matches[1].count, 2);
  }
}

TEST(BloomFilterTest, HoldsAllItsKeysAndFewOthers) {
  constexpr int kKeys = 100'000;
  BloomFilter filter(kKeys * BloomFilter::kBitsPerKey / 64);
  for (int key = 0; key < kKeys; ++key) filter.Add(Mix(key));
  int held = 0;
  int others = 0;
  for (int key = 0; key < kKeys; ++key) {
    held += filter.MayHold(Mix(key));
    others += filter.MayHold(Mix(kKeys + key));
  }
  EXPECT_EQ(held, kKeys);
  EXPECT_LT(others, kKeys / 50);
}

}  // namespace
}  // namespace riffle
