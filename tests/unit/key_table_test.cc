#include "kernels/key_table.h"

#include <map>
#include <random>

#include <arrow/type_fwd.h>
#include <gtest/gtest.h>

#include "base/byte_size.h"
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

/// Uneven shares, the last one first.
void InSevenShares(size_t size, const ShareTask& task) {
  for (int share = 6; share >= 0; --share) {
    task(ShareBegin(size, 49, share * share), ShareBegin(size, 49, (share + 1) * (share + 1)));
  }
}

TEST(KeyTableTest, FindsTheRowsOfAMapHoweverCloseTheKeysLie) {
  std::mt19937_64 random(1);
  // The keys fill their range, are dense in it, only fit a word, or do not.
  for (const uint64_t step : {uint64_t{1}, uint64_t{7}, uint64_t{1} << 30, uint64_t{1} << 51}) {
    for (const uint64_t rows : {1, 1500, 5000}) {
      const auto key = [&](uint64_t number) { return Pair{5 + number % 3, number / 3 * step}; };
      std::vector<Pair> built(rows);
      std::map<Pair, std::vector<uint32_t>> expected;
      for (uint32_t row = 0; row < rows; ++row) {
        built[row] = key(rows > 1500 ? 30 + random() % 1500 : 30 + row * 7 % 1500);
        expected[built[row]].push_back(row);
      }
      std::vector<Pair> sought = {
          {4, 10 * step}, {8, 10 * step}, {5, UINT64_MAX}, {5, 1 + 10 * step}};
      for (uint64_t number = 0; number < 3000; ++number) sought.push_back(key(number));

      const KeyTable table(KeysFrom(built), HashIndex::kTable, InSevenShares);
      EXPECT_EQ(table.distinct(), std::ssize(expected));
      for (size_t i = 0; const auto [begin, count] : table.Find(KeysFrom(sought))) {
        const Rows found = table.rows().subspan(count > 0 ? begin : 0, count);
        ASSERT_EQ(std::vector(found.begin(), found.end()), expected[sought[i++]]);
      }
    }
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
