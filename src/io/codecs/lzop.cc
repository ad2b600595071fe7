#include <optional>

#include <libdeflate.h>
#ifdef RIFFLE_LZO
#include <lzo/lzo1x.h>
#endif

#include <bit>

#include "base/byte_size.h"
#include "base/error.h"
#include "io/codecs/codec.h"
#include "io/codecs/decoder.h"

// A member is a header, blocks and a zero. A block is the length of its text, its own length, the
// checksums that the header's flags call for, and LZO1X data, or the text if that is no longer.

namespace riffle {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kMagic = "\x89LZO\0\r\n\x1A\n"sv;
constexpr size_t kMostBlockBytes = 64 * kMiB;

enum Flags : uint32_t {
  kTextAdler = 0x1,
  kDataAdler = 0x2,
  kExtraField = 0x40,
  kTextCrc = 0x100,
  kDataCrc = 0x200,
  kFilter = 0x800,
};

/// Moves past a member's header and returns its flags.
uint32_t ReadHeader(FileCursor& input) {
  if (input.Take(kMagic.size()) != kMagic) FailAsDamaged("other data follows an lzop member");
  const bool is_recent = input.TakeBigEndian(2) >= 0x0940;
  input.Take(is_recent ? 6 : 3);  // Versions, method and level.
  const uint32_t flags = input.TakeBigEndian(4);
  if ((flags & kFilter) != 0) Fail("it was written with lzop --filter, which riffle cannot undo");
  input.Take(is_recent ? 12 : 8);          // Mode and time.
  input.Take(input.TakeBigEndian(1) + 4);  // Name and checksum.
  if ((flags & kExtraField) != 0) input.Take(input.TakeBigEndian(4) + 4);
  return flags;
}

struct BlockHeader {
  /// `text_bytes` is 0 at the end of the member.
  BlockHeader(FileCursor& input, uint32_t flags) : text_bytes(input.TakeBigEndian(4)) {
    if (text_bytes == 0) return;
    data_bytes = input.TakeBigEndian(4);
    if (text_bytes > kMostBlockBytes || data_bytes > text_bytes) {
      FailAsDamaged("an lzop block has an impossible length");
    }
    if ((flags & kTextAdler) != 0) adler = input.TakeBigEndian(4);
    if ((flags & kTextCrc) != 0) crc = input.TakeBigEndian(4);
    if (data_bytes < text_bytes) {
      input.Take(4 * std::popcount<uint32_t>(flags & (kDataAdler | kDataCrc)));
    }
  }

  size_t text_bytes;
  size_t data_bytes = 0;
  std::optional<uint32_t> adler;
  std::optional<uint32_t> crc;
};

Buffer Decompress([[maybe_unused]] std::string_view data, [[maybe_unused]] size_t text_bytes) {
#ifdef RIFFLE_LZO
  const Buffer text = Buffer::Allocate(text_bytes);
  lzo_uint size = text_bytes;
  if (lzo1x_decompress_safe(reinterpret_cast<const unsigned char*>(data.data()), data.size(),
                            text.as<unsigned char>(), &size, nullptr) != LZO_E_OK ||
      size != text_bytes) {
    FailAsDamaged("an lzop block does not decode");
  }
  return text;
#else
  Fail("this riffle was built without LZO; build it with -DRIFFLE_LZO=ON");
#endif
}

class LzopDecoder final : public Decoder {
 public:
  LzopDecoder(const fs::path& path, int64_t begin, int64_t end) : Decoder(path, begin, end) {
    if (begin == 0) return;
    FileCursor start(path, 0);
    flags_ = ReadHeader(start);
  }

 private:
  void BeginFrame() override {
    if (!flags_) {
      flags_ = ReadHeader(input_);
      return;
    }
    const BlockHeader header(input_, *flags_);
    if (header.text_bytes == 0) return flags_.reset();
    const std::string_view data = input_.Take(header.data_bytes);
    block_ = data.size() == header.text_bytes ? Buffer::CopyOf(data)
                                              : Decompress(data, header.text_bytes);
    if (header.adler) {
      VerifyChecksum({libdeflate_adler32(1, block_.data(), block_.size())}, {*header.adler, -1});
    }
    if (header.crc) {
      VerifyChecksum({libdeflate_crc32(0, block_.data(), block_.size())}, {*header.crc, -1});
    }
  }

  void CheckEnd() const override {
    if (flags_) FailAsCutOff();
  }

  std::optional<uint32_t> flags_;  // Absent between members.
};

/// A reader that starts in the middle takes the first member's flags, so they have to apply.
std::vector<int64_t> FindBlocks(const fs::path& path, int64_t spacing) {
  constexpr uint32_t kChecksums = kTextAdler | kDataAdler | kTextCrc | kDataCrc;
  FileCursor input(path, 0);
  input.ReadSparingly();
  SpacedStarts found(spacing);
  std::optional<uint32_t> first_flags;
  while (!input.at_end()) {
    const uint32_t flags = ReadHeader(input) & kChecksums;
    if (!first_flags) first_flags = flags;
    for (bool has_more = true; has_more;) {
      const int64_t start = input.position();
      const BlockHeader header(input, flags);
      has_more = header.text_bytes > 0;
      if (has_more && flags == first_flags) found.Add(start);
      input.Skip(header.data_bytes);
    }
  }
  return found.starts;
}

}  // namespace

const Codec& LzopCodec() {
  static const Codec kCodec = {
      .name = "lzop",
      .extensions = {".lzo"},
      .has_magic = [](std::string_view start) { return start.starts_with(kMagic); },
      .open = OpenDecoder<LzopDecoder>,
      .find_starts = FindBlocks,
      .decoding_share = 0.35};
  return kCodec;
}

}  // namespace riffle
