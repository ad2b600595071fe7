#include "exec/aggregate/group_index.h"

#include <map>
#include <optional>
#include <random>

#include <gtest/gtest.h>

#include "base/hash.h"
#include "exec/aggregate/group_keys.h"

namespace riffle {
namespace {

using Key = std::array<std::optional<int64_t>, 2>;
const std::vector<ColumnType> kTypes(2, {ColumnType::kSigned, sizeof(int64_t)});

Batch BatchOf(const std::vector<Key>& keys) {
  Batch batch{std::ssize(keys), {}};
  for (const int index : {0, 1}) {
    Column& column = batch.columns.emplace_back(Column::Fixed(sizeof(int64_t), batch.rows));
    column.validity = Buffer::Allocate(batch.rows);
    for (int64_t row = 0; row < batch.rows; ++row) {
      column.as<int64_t>()[row] = keys[row][index].value_or(row);
      column.valid()[row] = keys[row][index].has_value();
    }
  }
  return batch;
}

TEST(GroupIndexTest, NumbersKeysInOrderOfArrivalWhileTheirRangesGrow) {
  std::mt19937_64 random(1);
  for (const int64_t centre : {int64_t{0}, INT64_MIN, INT64_MAX, int64_t{1} << 40}) {
    GroupIndex index(kTypes);
    std::map<Key, uint32_t> expected;
    for (int bits = 1; bits < 63; ++bits) {
      std::vector<Key> keys(1 + random() % 300);
      for (Key& key : keys) {
        const auto distance = static_cast<int64_t>(random() >> (63 - random() % bits));
        if (random() % 8 != 0) key[0] = centre > 0 ? centre - distance : centre + distance;
        if (random() % 8 != 0) key[1] = -(distance % 3);
      }
      const PoolVector<uint32_t> groups = index.Add(BatchOf(keys));
      for (size_t row = 0; row < keys.size(); ++row) {
        ASSERT_EQ(groups[row], expected.try_emplace(keys[row], expected.size()).first->second);
      }
    }
  }
}

TEST(GroupIndexTest, TellsApartKeysWithTheSameHash) {
  const uint64_t start = RandomWord(0, 0);
  const Key one = {INT64_MIN, 0};
  const Key twin = {INT64_MAX, Mix(start ^ INT64_MIN) ^ Mix(start ^ INT64_MAX)};
  const Batch batch = BatchOf({one, twin, one, twin});
  const PoolVector<uint64_t> hashes = HashKeys(batch, 0);
  ASSERT_EQ(hashes[0], hashes[1]);
  EXPECT_EQ(GroupIndex(kTypes).Add(batch), (PoolVector<uint32_t>{0, 1, 0, 1}));
}

}  // namespace
}  // namespace riffle
