#include <array>
#include <bit>
#include <optional>

#include <bzlib.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "io/codecs/codec.h"
#include "io/codecs/decoder.h"

// A stream is "BZh9", blocks and an end mark. Each block starts with a 48-bit mark, at any bit, and
// its CRC. The library reads only whole streams, so each block is handed to it as one.

namespace riffle {
namespace {

constexpr uint64_t kBlockMark = 0x314159265359;
constexpr uint64_t kEndMark = 0x177245385090;
constexpr int kMarkBits = 48;
constexpr int kCrcBits = 32;
constexpr std::string_view kStreamHeader = "BZh9";
constexpr size_t kMostBlockBytes = 2400 * kKiB;  // 900,000 symbols of 20 bits, and tables.

/// Up to 56 bits of padded bytes.
uint64_t BitsAt(const char* bytes, size_t bit, int count) {
  return std::byteswap(Load<uint64_t>(bytes + bit / 8)) << (bit % 8) >> (64 - count);
}

/// The first mark of either kind that starts at `bit` or later.
std::optional<size_t> FindMark(std::string_view bytes, size_t bit) {
  // Wherever in a byte a mark starts, the second byte after that lies wholly within it.
  static constexpr auto kMayBeInMark = [] {
    std::array<bool, 256> table{};
    for (int shift = 0; shift < 8; ++shift) {
      table[(kBlockMark >> (24 + shift)) & 0xFF] = table[(kEndMark >> (24 + shift)) & 0xFF] = true;
    }
    return table;
  }();
  for (size_t byte = bit / 8; byte + kMarkBits / 8 <= bytes.size(); ++byte) {
    if (!kMayBeInMark[static_cast<uint8_t>(bytes[byte + 2])]) continue;
    for (size_t at = std::max(bit, byte * 8); at < byte * 8 + 8; ++at) {
      const uint64_t word = BitsAt(bytes.data(), at, kMarkBits);
      if ((word == kBlockMark || word == kEndMark) && at + kMarkBits <= bytes.size() * 8) return at;
    }
  }
  return std::nullopt;
}

CountedChecksum Combine(CountedChecksum first, CountedChecksum second) {
  return {std::rotl(first.sum, second.count % 32) ^ second.sum, first.count + second.count};
}

/// A stream whose only block is bits `begin` to `end` of `bytes`.
Buffer AsStream(const char* bytes, size_t begin, size_t end) {
  ByteWriter out;
  out.Append(kStreamHeader);
  size_t bit = begin;
  for (; bit + 32 <= end; bit += 32) out.Put(std::byteswap<uint32_t>(BitsAt(bytes, bit, 32)));
  const int left = end - bit;
  __uint128_t last = left == 0 ? 0 : BitsAt(bytes, bit, left);
  last = (last << kMarkBits | kEndMark) << kCrcBits | BitsAt(bytes, begin + kMarkBits, kCrcBits);
  last <<= 128 - (left + kMarkBits + kCrcBits);
  out.Put(std::byteswap<uint64_t>(last >> 64));
  out.Put(std::byteswap<uint64_t>(last));
  return out.Finish();
}

std::optional<Buffer> Decompress(const Buffer& bytes) {
  bz_stream stream{};
  if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK) throw std::bad_alloc();
  const std::unique_ptr<bz_stream, decltype(&BZ2_bzDecompressEnd)> end(&stream,
                                                                       BZ2_bzDecompressEnd);
  stream.next_in = bytes.data();
  stream.avail_in = bytes.size();
  ByteWriter text;
  int status = BZ_OK;
  while (status == BZ_OK && stream.avail_out == 0) {
    stream.next_out = text.Reserve(kMiB);
    stream.avail_out = kMiB;
    status = BZ2_bzDecompress(&stream);
    text.Commit(stream.next_out);
  }
  return status == BZ_STREAM_END ? std::optional(text.Finish()) : std::nullopt;
}

class Bzip2Decoder final : public Decoder {
 public:
  Bzip2Decoder(const fs::path& path, int64_t begin, int64_t end)
      : Decoder(path, begin, end), in_stream_(begin > 0), is_shared_(begin > 0 || end < kToTheEnd) {
    if (in_stream_) bit_ = FindMark(input_.Peek(16), 0).value_or(0);
  }

  ChecksumShare FinishChecksums() override { return share_; }

 private:
  void BeginFrame() override {
    if (!in_stream_) {
      if (!input_.Take(4).starts_with("BZh")) FailAsDamaged("other data follows a bzip2 stream");
      in_stream_ = saw_header_ = true;
      stream_ = {};
      return;
    }
    const std::string_view bytes = input_.Peek(16);
    const size_t header_end = bit_ + kMarkBits + kCrcBits;
    if (bytes.size() * 8 < header_end) FailAsCutOff();
    const uint64_t mark = BitsAt(bytes.data(), bit_, kMarkBits);
    const auto crc = static_cast<uint32_t>(BitsAt(bytes.data(), bit_ + kMarkBits, kCrcBits));
    const bool is_in_share = is_shared_ && input_.position() < share_end_;
    if (mark == kBlockMark) {
      DecodeBlock();
      stream_ = Combine(stream_, {crc, 1});
      if (is_in_share) share_.SetOpenPart(stream_);
      return;
    }
    if (mark != kEndMark) FailAsDamaged("a block does not start with bzip2's mark");
    if (saw_header_) VerifyChecksum(stream_, {crc, -1});
    if (is_in_share) share_.EndMember(stream_, {crc, -1});
    input_.Skip(CeilDiv(header_end, 8));
    bit_ = 0;
    in_stream_ = false;
  }

  /// A block ends at the next mark, unless that is a part of its data by chance.
  void DecodeBlock() {
    constexpr int kMostFalseMarks = 3;
    size_t searched = bit_ + kMarkBits;
    int false_marks = 0;
    for (size_t wanted = 64 * kKiB; false_marks <= kMostFalseMarks;) {
      const std::string_view bytes = input_.Peek(wanted);
      const std::optional<size_t> end = FindMark(bytes, searched);
      if (!end) {
        if (bytes.size() < wanted && false_marks == 0) FailAsCutOff();
        if (bytes.size() < wanted || wanted > kMostBlockBytes) break;
        searched = std::max(searched, bytes.size() * 8 - kMarkBits);
        wanted = 2 * bytes.size();
      } else if (auto text = Decompress(AsStream(bytes.data(), bit_, *end))) {
        block_ = std::move(*text);
        input_.Skip(*end / 8);
        bit_ = *end % 8;
        return;
      } else {
        searched = *end + 1;
        ++false_marks;
      }
    }
    FailAsDamaged("a bzip2 block does not decode, or its checksum (CRC) does not match");
  }

  void CheckEnd() const override {
    if (in_stream_) FailAsCutOff();
  }

  bool in_stream_;
  bool is_shared_;
  bool saw_header_ = false;
  int64_t share_end_ = end_;
  size_t bit_ = 0;  // Of the next mark, within the next byte.
  CountedChecksum stream_;
  ChecksumShare share_;
};

std::vector<int64_t> FindBlocks(const fs::path& path, int64_t spacing) {
  FileCursor input(path, 0);
  SpacedStarts found(spacing);
  for (input.Skip(spacing); !input.at_end();) {
    const std::string_view bytes = input.Peek(64 * kKiB);
    const std::optional<size_t> mark = FindMark(bytes, 0);
    if (!mark) {
      input.Skip(std::max<int64_t>(1, std::ssize(bytes) - kMarkBits / 8));
    } else if (BitsAt(bytes.data(), *mark, kMarkBits) == kEndMark) {
      input.Skip(*mark / 8 + 1);
    } else {
      found.Add(input.position() + *mark / 8);
      input.Skip(found.next_wanted() - input.position());
    }
  }
  return found.starts;
}

void Compress(std::string_view text, ByteWriter& out) {
  unsigned size = text.size() + text.size() / 100 + 600;  // The library's stated bound.
  char* begin = out.Reserve(size);
  if (BZ2_bzBuffToBuffCompress(begin, &size, const_cast<char*>(text.data()), text.size(), 9, 0,
                               0) != BZ_OK) {
    throw std::bad_alloc();
  }
  out.Commit(begin + size);
}

bool HasMagic(std::string_view start) {
  return start.size() >= 10 && start.starts_with("BZh") &&
         FindMark(start.substr(0, 10), 0) == kStreamHeader.size() * 8;
}

}  // namespace

const Codec& Bzip2Codec() {
  static const Codec kCodec = {.name = "bzip2",
                               .extensions = {".bz2"},
                               .has_magic = HasMagic,
                               .open = OpenDecoder<Bzip2Decoder>,
                               .find_starts = FindBlocks,
                               .decoding_share = 0.9,
                               .compress = Compress,
                               .frame_bytes = 890'000,
                               .combine = Combine};
  return kCodec;
}

}  // namespace riffle
