#include "exec/sort.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "exec/limit.h"
#include "shuffle/exchange.h"
#include "support/harness.h"

namespace riffle::test {
namespace {

TEST(SortTest, IsAStableSortForAnyKeysThreadsAndBudget) {
  ForAll(2500, [](Random& random, size_t size) {
    RankContext context = NewContext(1 + random() % 3, RandomSettings(random));
    std::vector<Row> rows = RandomRows(random, size);
    const std::vector<SortKey> keys = RandomKeys(random);
    const auto is_before = [&](const Row& a, const Row& b) { return IsBefore(a, b, keys); };
    if (random() % 4 == 0) std::ranges::stable_sort(rows, is_before);
    const auto input = Distribute(rows, ModelSchema(), World(), random());
    const uint32_t partitions = ChoosePartitionCount(context, TotalExtent(context, *input).bytes);
    const std::vector<Row> sorted = Collect(context, *Sort(context, *input, keys, partitions));
    std::ranges::stable_sort(rows, is_before);
    return Difference(Spell(rows), Spell(sorted));
  });
}

TEST(LimitTest, KeepsTheFirstRowsWhicheverRanksHoldThem) {
  ForAll(200, [](Random& random, size_t size) {
    RankContext context = NewContext(2);
    std::vector<Row> rows = RandomRows(random, size);
    const size_t limit = random() % (size + 10);
    const auto limited = Limit(context, Distribute(rows, ModelSchema(), World(), random()), limit);
    rows.resize(std::min(limit, size));
    return Difference(Spell(rows), Spell(Collect(context, *limited)));
  });
}

}  // namespace
}  // namespace riffle::test
