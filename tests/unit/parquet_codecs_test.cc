// riffle's own page codecs, against the libraries that define the formats.

#include <arrow/buffer.h>
#include <gtest/gtest.h>
#include <parquet/encoding.h>
#include <snappy.h>

#include "io/parquet/delta.h"
#include "io/parquet/rle.h"
#include "io/parquet/snappy.h"
#include "support/harness.h"

namespace riffle::test {
namespace {

/// Runs, ramps and noise of a random width.
template <class T>
std::vector<T> RandomNumbers(Random& random, size_t count, int bits) {
  std::vector<T> values;
  const uint64_t mask = bits == 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1;
  while (values.size() < count) {
    const uint64_t start = random();
    const uint64_t step = random() % 3;
    for (size_t i = random() % 150; i > 0; --i) {
      values.push_back((step == 2 ? random() : start + i * step) & mask);
    }
  }
  values.resize(count);
  return values;
}

template <class Physical, class Bits>
std::string CheckDeltas(Random& random, size_t size) {
  using Value = typename Physical::c_type;
  const auto values = RandomNumbers<Bits>(random, size + 1, random() % (8 * sizeof(Bits) + 1));
  std::vector<Bits> decoded(values.size());
  ByteWriter ours;
  EncodeDeltas<Bits>(values, ours);
  const auto decoder = parquet::MakeTypedDecoder<Physical>(parquet::Encoding::DELTA_BINARY_PACKED);
  decoder->SetData(values.size(), reinterpret_cast<uint8_t*>(ours.data()), ours.size());
  decoder->Decode(reinterpret_cast<Value*>(decoded.data()), decoded.size());
  if (decoded != values) return "Arrow reads other values";

  const auto encoder = parquet::MakeTypedEncoder<Physical>(parquet::Encoding::DELTA_BINARY_PACKED);
  encoder->Put(reinterpret_cast<const Value*>(values.data()), values.size());
  const Buffer theirs = Buffer::CopyOf(std::string_view(*encoder->FlushValues()));
  ByteReader in(theirs.view());
  std::ranges::fill(decoded, 1);
  DecodeDeltas<Bits>(in, decoded);
  return decoded == values && in.done() ? "" : "riffle reads other values";
}

TEST(DeltaTest, AgreesWithArrowBothWays) {
  ForAll(2000, CheckDeltas<parquet::Int32Type, uint32_t>);
  ForAll(2000, CheckDeltas<parquet::Int64Type, uint64_t>);
}

TEST(RleTest, DecodesTheFormatsOwnExample) {
  // Eight packed values of three bits, 0 to 7, then a run of three fives.
  PoolVector<uint32_t> codes(11);
  DecodeCodes(Buffer::CopyOf("\x03\x88\xC6\xFA\x06\x05").view(), 3, codes);
  EXPECT_EQ(codes, PoolVector<uint32_t>({0, 1, 2, 3, 4, 5, 6, 7, 5, 5, 5}));
}

TEST(RleTest, ReadsBackCodesAndValidity) {
  ForAll(3000, [](Random& random, size_t size) -> std::string {
    const int width = 1 + random() % 32;
    const auto codes = RandomNumbers<uint32_t>(random, size, width);
    ByteWriter encoded;
    EncodeCodes(codes, width, encoded);
    PoolVector<uint32_t> decoded(size);
    DecodeCodes(encoded.view(), width, decoded);
    if (!std::ranges::equal(codes, decoded)) return "other codes";

    auto flags = RandomNumbers<uint8_t>(random, size + 1, 1);
    flags[random() % flags.size()] = 0;
    encoded.Clear();
    EncodeValidity(flags.data(), flags.size(), encoded);
    return std::ranges::equal(flags, DecodeValidity(encoded.view(), flags.size()).view())
               ? ""
               : "other validity";
  });
}

std::string RandomPage(Random& random, size_t size) {
  const auto words = RandomNumbers<uint64_t>(random, size, random() % 65);
  std::string page(reinterpret_cast<const char*>(words.data()), size * sizeof(uint64_t));
  return page + std::string(random() % 100, 'x');
}

TEST(SnappyTest, AgreesWithTheLibraryBothWays) {
  ForAll(20000, [](Random& random, size_t size) -> std::string {
    const std::string page = RandomPage(random, size);
    std::string theirs;
    const Buffer ours = CompressNeighbouringWords(page);
    if (!snappy::Uncompress(ours.data(), ours.size(), &theirs) || theirs != page) {
      return "the library reads other bytes";
    }
    snappy::Compress(page.data(), page.size(), &theirs);
    const Buffer out = Buffer::Allocate(page.size());
    return DecompressSnappy(Buffer::CopyOf(theirs).view(), out) && out.view() == page
               ? ""
               : "riffle reads other bytes";
  });
}

TEST(SnappyTest, JudgesDamagedInputAsTheLibraryDoes) {
  ForAll(300, [](Random& random, size_t size) -> std::string {
    const std::string page = RandomPage(random, size + 20);
    std::string whole;
    snappy::Compress(page.data(), page.size(), &whole);
    for (int trial = 0; trial < 200; ++trial) {
      std::string damaged = whole;
      damaged[2 + random() % (damaged.size() - 2)] = static_cast<char>(random());
      std::string theirs;
      const bool is_valid = snappy::Uncompress(damaged.data(), damaged.size(), &theirs);
      const Buffer out = Buffer::Allocate(page.size());
      if (DecompressSnappy(Buffer::CopyOf(damaged).view(), out) != is_valid) {
        return "another verdict";
      }
      if (is_valid && out.view() != theirs) return "other bytes";
    }
    return "";
  });
}

}  // namespace
}  // namespace riffle::test
