#include "store/partition_store.h"

#include <algorithm>

#include <arrow/type.h>
#include <gtest/gtest.h>

#include "support/harness.h"

namespace riffle::test {
namespace {

std::vector<Row> ReadAll(const PartitionStore& store, int partition, int64_t most_bytes) {
  std::vector<Row> rows;
  store.Read(partition, FirstIndices(ModelSchema()->num_fields()), most_bytes,
             [&](const Batch& batch) {
               std::ranges::move(ToRows(batch, *ModelSchema()), std::back_inserter(rows));
             });
  return rows;
}

TEST(PartitionStoreTest, ReturnsEachPartitionInPositionOrderHoweverBlocksArrive) {
  ForAll(3000, [](Random& random, size_t size) -> std::string {
    RankContext context = NewContext(3, RandomSettings(random));
    const std::vector<Row> rows = RandomRows(random, size);
    const uint32_t partitions = 1 + random() % 40;
    std::vector<std::vector<Row>> expected(partitions);
    std::vector<Buffer> blocks;
    for (size_t begin = 0, count = 0; begin < size; begin += count) {
      count = std::min<size_t>(1 + random() % 200, size - begin);
      std::vector<uint32_t> targets(count);
      for (size_t i = 0; i < count; ++i) {
        expected[targets[i] = random() % partitions].push_back(rows[begin + i]);
      }
      const Grouping grouping = Grouping::Of(targets, partitions);
      const Batch batch = ToBatch(std::span(rows).subspan(begin, count), *ModelSchema());
      blocks.push_back(Block::Encode(batch, grouping, begin));
    }
    std::ranges::shuffle(blocks, random);

    PartitionStore store(context, *ModelSchema(), 0, partitions, 0);
    context.ForEachTask(blocks.size(), [&](int64_t block) { store.Add(blocks[block]); });
    store.Seal();
    for (int partition = 0; partition < partitions; ++partition) {
      std::string fault = Difference(Spell(expected[partition]),
                                     Spell(ReadAll(store, partition, 1 + random() % 5000)));
      if (!fault.empty()) return fault;
      store.Release(partition);
    }
    return context.budget.free_bytes() == context.tuning.store_bytes
               ? ""
               : "the budget was not returned";
  });
}

TEST(PartitionStoreTest, SpillsAThousandPartitionsToOneFile) {
  const auto open_files = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
  RankContext context = NewContext(1, "store_bytes=1");
  Random random(1);
  const std::vector<Row> rows = RandomRows(random, 5);
  const auto files_before = open_files();
  PartitionStore store(context, *ModelSchema(), 0, 1000, 0);
  for (uint32_t partition = 0; partition < 1000; ++partition) {
    store.Add(Block::Encode(ToBatch(rows, *ModelSchema()), partition));
  }
  store.Seal();
  EXPECT_GT(context.counters[kBytesSpilled], 1000 * 5 * 8);
  EXPECT_EQ(open_files(), files_before + 1);
  EXPECT_EQ(Spell(ReadAll(store, 999, INT64_MAX)), Spell(rows));
}

}  // namespace
}  // namespace riffle::test
