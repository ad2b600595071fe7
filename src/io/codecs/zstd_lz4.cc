#include <array>

#include <lz4frame.h>
#include <zstd.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "io/codecs/codec.h"
#include "io/codecs/decoder.h"

// zstd and lz4, whose files are both runs of frames, with the same skippable frames between.

namespace riffle {
namespace {

constexpr uint32_t kZstdMagic = 0xFD2FB528;
constexpr uint32_t kLz4Magic = 0x184D2204;

bool IsSkippable(uint32_t magic) { return magic >> 4 == 0x184D2A5; }

/// The magic number of the first frame, or of the second if the first is short and skippable.
uint32_t FirstMagic(std::string_view start) {
  if (start.size() < 8) return start.size() < 4 ? 0 : Load<uint32_t>(start.data());
  const auto magic = Load<uint32_t>(start.data());
  const size_t next = size_t{8} + Load<uint32_t>(start.data() + 4);
  return IsSkippable(magic) && next < start.size() ? FirstMagic(start.substr(next)) : magic;
}

/// Walks from frame to frame. `kSkipFrame` moves past what follows the magic number.
template <uint32_t kMagic, void (*kSkipFrame)(FileCursor&)>
std::vector<int64_t> FindFrames(const fs::path& path, int64_t spacing) {
  FileCursor input(path, 0);
  input.ReadSparingly();
  SpacedStarts found(spacing);
  while (!input.at_end()) {
    found.Add(input.position());
    const uint32_t magic = input.TakeLittleEndian(4);
    if (IsSkippable(magic)) {
      input.Skip(input.TakeLittleEndian(4));
    } else if (magic == kMagic) {
      kSkipFrame(input);
    } else {
      FailAsDamaged("other data follows a frame");
    }
  }
  return found.starts;
}

void SkipZstdFrame(FileCursor& input) {
  constexpr std::array kDictionaryIdBytes = {0, 1, 2, 4};
  constexpr int kRepeatedByte = 1;
  const uint64_t flags = input.TakeLittleEndian(1);
  const bool is_one_segment = (flags & 0x20) != 0;
  const int size_bytes = flags >> 6 == 0 ? (is_one_segment ? 1 : 0) : 1 << (flags >> 6);
  input.Skip((is_one_segment ? 0 : 1) + kDictionaryIdBytes[flags & 3] + size_bytes);
  for (uint64_t block = 0; (block & 1) == 0;) {
    block = input.TakeLittleEndian(3);
    input.Skip((block >> 1 & 3) == kRepeatedByte ? 1 : block >> 3);
  }
  input.Skip(flags & 4);  // The checksum.
}

void SkipLz4Frame(FileCursor& input) {
  const uint64_t flags = input.TakeLittleEndian(1);
  input.Skip(2 + (flags & 8) + 4 * (flags & 1));  // With the content's size and a dictionary's id.
  const int block_checksum_bytes = (flags & 0x10) != 0 ? 4 : 0;
  for (uint64_t block = input.TakeLittleEndian(4); block != 0; block = input.TakeLittleEndian(4)) {
    input.Skip((block & INT32_MAX) + block_checksum_bytes);
  }
  input.Skip(flags & 4);  // The checksum.
}

size_t CheckZstd(size_t result) {
  if (ZSTD_isError(result) != 0) FailAsDamaged(ZSTD_getErrorName(result));
  return result;
}

size_t CheckLz4(size_t result) {
  if (LZ4F_isError(result) != 0) FailAsDamaged(LZ4F_getErrorName(result));
  return result;
}

class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder(const fs::path& path, int64_t begin, int64_t end) : Decoder(path, begin, end) {
    if (!context_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, 31);  // For zstd --long=31.
  }

 private:
  void BeginFrame() override {}

  Progress Decode(char* out, size_t size) override {
    const std::string_view bytes = input_.Peek();
    ZSTD_inBuffer from{bytes.data(), bytes.size(), 0};
    ZSTD_outBuffer to{out, size, 0};
    const size_t left = CheckZstd(ZSTD_decompressStream(context_.get(), &to, &from));
    return Advance(from.pos, {to.pos, left == 0});
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Lz4Decoder final : public Decoder {
 public:
  Lz4Decoder(const fs::path& path, int64_t begin, int64_t end) : Decoder(path, begin, end) {
    CheckLz4(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION));
  }
  ~Lz4Decoder() override { LZ4F_freeDecompressionContext(context_); }

 private:
  void BeginFrame() override {}

  Progress Decode(char* out, size_t size) override {
    const std::string_view bytes = input_.Peek();
    size_t consumed = bytes.size();
    const size_t left =
        CheckLz4(LZ4F_decompress(context_, out, &size, bytes.data(), &consumed, nullptr));
    return Advance(consumed, {size, left == 0});
  }

  LZ4F_dctx* context_ = nullptr;
};

void CompressZstd(std::string_view text, ByteWriter& out) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const size_t most = ZSTD_compressBound(text.size());
  char* begin = out.Reserve(most);
  out.Commit(begin +
             CheckZstd(ZSTD_compress2(context.get(), begin, most, text.data(), text.size())));
}

void CompressLz4(std::string_view text, ByteWriter& out) {
  LZ4F_preferences_t preferences{};
  preferences.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled;
  preferences.frameInfo.blockSizeID = LZ4F_max256KB;
  const size_t most = LZ4F_compressFrameBound(text.size(), &preferences);
  char* begin = out.Reserve(most);
  out.Commit(begin +
             CheckLz4(LZ4F_compressFrame(begin, most, text.data(), text.size(), &preferences)));
}

}  // namespace

const Codec& ZstdCodec() {
  static const Codec kCodec = {.name = "zstd",
                               .extensions = {".zst", ".zstd"},
                               .has_magic =
                                   [](std::string_view start) {
                                     return FirstMagic(start) == kZstdMagic ||
                                            IsSkippable(FirstMagic(start));
                                   },
                               .open = OpenDecoder<ZstdDecoder>,
                               .find_starts = FindFrames<kZstdMagic, SkipZstdFrame>,
                               .decoding_share = 0.25,
                               .compress = CompressZstd,
                               .frame_bytes = 2 * kMiB};
  return kCodec;
}

const Codec& Lz4Codec() {
  static const Codec kCodec = {
      .name = "lz4",
      .extensions = {".lz4"},
      .has_magic = [](std::string_view start) { return FirstMagic(start) == kLz4Magic; },
      .open = OpenDecoder<Lz4Decoder>,
      .find_starts = FindFrames<kLz4Magic, SkipLz4Frame>,
      .decoding_share = 0.15,
      .compress = CompressLz4,
      .frame_bytes = kMiB};
  return kCodec;
}

}  // namespace riffle
