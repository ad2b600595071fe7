// The decoders that work on whole vectors, at sizes that reach their unchecked loops.

#include <gtest/gtest.h>
#include <snappy.h>

#include "base/bytes.h"
#include "columns/take.h"
#include "io/parquet/bit_packing.h"
#include "io/parquet/snappy.h"
#include "support/harness.h"

namespace riffle::test {
namespace {

/// Stretches of sorted numbers, small numbers, words, short cycles and noise.
std::string MixedPage(Random& random, size_t bytes) {
  ByteWriter page;
  for (uint64_t sorted = 0; page.size() < bytes;) {
    const uint64_t kind = random() % 5;
    const uint64_t cycle = 1 + random() % 70;
    for (uint64_t i = random() % (kind < 3 ? 5000 : 300); i > 0; --i) {
      if (kind == 0) page.Put<uint64_t>(sorted += random() % 4 / 3);
      if (kind == 1) page.Put<uint64_t>(random() % 200'000);
      if (kind == 2) page.Append(std::string(random() % 20, 'a') + std::to_string(random() % 50));
      if (kind == 3) page.Put<uint8_t>(i % cycle);
      if (kind == 4) page.Put<uint8_t>(random());
    }
  }
  return std::string(page.view());
}

TEST(SnappyVectorsTest, ReadsLargePagesAndTheirStarts) {
  ForAll(400'000, [](Random& random, size_t size) -> std::string {
    const std::string page = MixedPage(random, size + 100);
    std::string compressed;
    snappy::Compress(page.data(), page.size(), &compressed);
    const Buffer out = Buffer::Allocate(page.size());
    if (!DecompressSnappy(Buffer::CopyOf(compressed).view(), out) || out.view() != page) {
      return "other bytes";
    }
    const Buffer cut = Buffer::CopyOf(compressed.substr(0, 4 + random() % compressed.size()));
    const Buffer start = DecompressSnappyStart(cut.view(), random() % page.size());
    return page.starts_with(start.view()) ? "" : "another start";
  });
}

TEST(SnappyVectorsTest, JudgesDamageToLargePagesAsTheLibraryDoes) {
  Random random(1);
  const std::string page = MixedPage(random, 300'000);
  std::string whole;
  snappy::Compress(page.data(), page.size(), &whole);
  const Buffer out = Buffer::Allocate(page.size());
  for (int trial = 0; trial < 1000; ++trial) {
    std::string damaged = whole;
    damaged[3 + random() % (damaged.size() - 3)] = static_cast<char>(random());
    std::string theirs;
    const bool is_valid = snappy::Uncompress(damaged.data(), damaged.size(), &theirs);
    ASSERT_EQ(DecompressSnappy(Buffer::CopyOf(damaged).view(), out), is_valid);
    ASSERT_TRUE(!is_valid || out.view() == theirs);
  }
}

TEST(UnpackWordsTest, UndoesPackingAtEveryWidth) {
  Random random(1);
  for (int width = 0; width <= 32; ++width) {
    for (const size_t count : {8, 16, 24, 1000}) {
      PoolVector<uint32_t> values(count);
      for (uint32_t& value : values) value = random() & ((uint64_t{1} << width) - 1);
      const Buffer packed = Buffer::Allocate(count * sizeof(uint32_t));
      PackBits(values.data(), count, width, packed.data());
      PoolVector<uint32_t> unpacked(count);
      UnpackWords(packed.data(), count, width, unpacked.data());
      EXPECT_TRUE(unpacked == values) << count << " values of " << width << " bits";
    }
  }
}

TEST(RowsWhereTest, FindsEachFlag) {
  ForAll(200, [](Random& random, size_t size) -> std::string {
    const auto wanted = static_cast<char>(random() % 3);
    std::string flags;
    std::vector<uint32_t> expected;
    for (uint32_t row = 0; row < size; ++row) {
      flags += static_cast<char>(random() % 3 + random() % 2 * 128);
      if (flags.back() == wanted) expected.push_back(row);
    }
    return std::ranges::equal(RowsWhere(flags, wanted), expected) ? "" : "other rows";
  });
}

}  // namespace
}  // namespace riffle::test
