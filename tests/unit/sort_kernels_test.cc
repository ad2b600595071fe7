#include <algorithm>

#include <arrow/type.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "columns/take.h"
#include "kernels/range_classifier.h"
#include "kernels/sort_rows.h"
#include "support/harness.h"

namespace riffle::test {
namespace {

void StableSort(std::vector<Row>& rows, const std::vector<SortKey>& keys) {
  std::ranges::stable_sort(rows, [&](const Row& a, const Row& b) { return IsBefore(a, b, keys); });
}

TEST(SortRowsTest, AgreesWithAStableComparisonSort) {
  ForAll(3000, [](Random& random, size_t size) {
    std::vector<Row> rows = RandomRows(random, size);
    const std::vector<SortKey> keys = RandomKeys(random);
    const Batch batch = ToBatch(rows, *ModelSchema());
    const Batch sorted = Take(batch, SortRows(KeysOf(batch, *ModelSchema(), keys)));
    StableSort(rows, keys);
    return Difference(Spell(rows), Spell(ToRows(sorted, *ModelSchema())));
  });
}

TEST(RangeClassifierTest, CountsTheSplittersThatAreNotAfterEachRow) {
  ForAll(5000, [](Random& random, size_t size) -> std::string {
    const std::vector<Row> rows = RandomRows(random, size);
    std::vector<SortKey> keys = RandomKeys(random);
    std::vector<Row> splitters;
    std::ranges::sample(rows, std::back_inserter(splitters), random() % 70, random);
    StableSort(splitters, keys);
    std::vector<uint64_t> positions(splitters.size());
    std::ranges::transform(splitters, positions.begin(),
                           [](const Row& row) { return std::get<int64_t>(row.back()); });

    const SchemaPtr schema = ModelSchema();
    const RangeClassifier classifier(KeysOf(ToBatch(splitters, *schema), *schema, keys), positions);
    const PoolVector<uint32_t> ranges =
        classifier.Classify(KeysOf(ToBatch(rows, *schema), *schema, keys), 0);
    keys.push_back({kModelKeyColumns});
    for (size_t i = 0; i < size; ++i) {
      const auto expected = std::ranges::count_if(
          splitters, [&](const Row& s) { return !IsBefore(rows[i], s, keys); });
      if (ranges[i] != expected) {
        return fmt::format("row {} is in range {}, not {}", i, ranges[i], expected);
      }
    }
    return "";
  });
}

}  // namespace
}  // namespace riffle::test
