#include <bit>

#include <isa-l/crc.h>
#include <snappy.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "io/codecs/codec.h"
#include "io/codecs/decoder.h"

// Two ways to make a file of Snappy blocks:
//   framed = chunks of: type, 3-byte length, then for data the masked CRC-32C of its text
//   Hadoop = blocks of: the text's length, then pieces that each follow their length (big-endian)

namespace riffle {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kStreamIdentifier = "\xFF\x06\0\0sNaPpY"sv;
enum ChunkType { kCompressed = 0, kStored = 1, kFirstSkippable = 0x80 };
constexpr size_t kChunkTextBytes = 64 * kKiB;
constexpr size_t kHadoopTextBytes = 128 * kKiB;  // Compressed, it must fit Hadoop's 256 KiB buffer.
constexpr size_t kMostHadoopTextBytes = 256 * kMiB;

uint32_t MaskedCrc(std::string_view text) {
  auto* bytes = reinterpret_cast<unsigned char*>(const_cast<char*>(text.data()));
  return std::rotr(~crc32_iscsi(bytes, text.size(), ~0u), 15) + 0xA282EAD8;
}

size_t TextBytesOf(std::string_view block, size_t most) {
  size_t size = 0;
  if (!snappy::GetUncompressedLength(block.data(), block.size(), &size) || size > most) {
    FailAsDamaged("a snappy block has an impossible length");
  }
  return size;
}

Buffer Uncompress(std::string_view block, size_t most) {
  constexpr size_t kMostExpansion = 32;  // Three bytes copy at most 64.
  const Buffer text =
      Buffer::Allocate(TextBytesOf(block, std::min(most, block.size() * kMostExpansion)));
  if (!snappy::RawUncompress(block.data(), block.size(), text.data())) {
    FailAsDamaged("a snappy block does not decode");
  }
  return text;
}

/// Leaves `header_bytes` before the block for the caller to fill, and returns where they are.
std::pair<char*, size_t> AppendBlock(std::string_view text, size_t header_bytes, ByteWriter& out) {
  char* header = out.Reserve(header_bytes + snappy::MaxCompressedLength(text.size()));
  size_t size = 0;
  snappy::RawCompress(text.data(), text.size(), header + header_bytes, &size);
  out.Commit(header + header_bytes + size);
  return {header, size};
}

class FramedDecoder final : public Decoder {
 public:
  using Decoder::Decoder;

 private:
  void BeginFrame() override {
    const uint64_t type = input_.TakeLittleEndian(1);
    const std::string_view chunk = input_.Take(input_.TakeLittleEndian(3));
    if (type >= kFirstSkippable) return;
    if (type > kStored || chunk.size() < 4) FailAsDamaged("a snappy chunk is of no known kind");
    block_ = type == kStored ? Buffer::CopyOf(chunk.substr(4))
                             : Uncompress(chunk.substr(4), kChunkTextBytes);
    VerifyChecksum({MaskedCrc(block_.view())}, {Load<uint32_t>(chunk.data()), -1});
  }
};

std::vector<int64_t> FindChunks(const fs::path& path, int64_t spacing) {
  FileCursor input(path, 0);
  input.ReadSparingly();
  SpacedStarts found(spacing);
  while (!input.at_end()) {
    found.Add(input.position());
    input.Skip(input.TakeLittleEndian(4) >> 8);
  }
  return found.starts;
}

void CompressFramed(std::string_view text, ByteWriter& out) {
  if (text.empty()) return;
  const auto [header, size] = AppendBlock(text, 8, out);
  Store(Store<uint32_t>(header, (size + 4) << 8 | kCompressed), MaskedCrc(text));
}

/// Calls piece(its length, the most text that it may hold) for each piece of the next block. It
/// moves past the piece and returns the length of its text.
template <class Piece>
void ForEachHadoopPiece(FileCursor& input, Piece piece) {
  size_t left = input.TakeBigEndian(4);
  if (left > kMostHadoopTextBytes) FailAsDamaged("it is neither framed snappy nor Hadoop's");
  while (left > 0) left -= piece(input.TakeBigEndian(4), left);
}

class HadoopDecoder final : public Decoder {
 public:
  using Decoder::Decoder;

 private:
  void BeginFrame() override {
    ByteWriter text;
    ForEachHadoopPiece(input_, [&](size_t bytes, size_t most) {
      const Buffer piece = Uncompress(input_.Take(bytes), most);
      text.Append(piece.view());
      return piece.size();
    });
    block_ = text.Finish();
  }
};

std::vector<int64_t> FindHadoopBlocks(const fs::path& path, int64_t spacing) {
  FileCursor input(path, 0);
  input.ReadSparingly();
  SpacedStarts found(spacing);
  while (!input.at_end()) {
    found.Add(input.position());
    ForEachHadoopPiece(input, [&](size_t bytes, size_t most) {
      const size_t text_bytes = TextBytesOf(input.Peek(5).substr(0, bytes), most);
      input.Skip(bytes);
      return text_bytes;
    });
  }
  return found.starts;
}

void CompressHadoop(std::string_view text, ByteWriter& out) {
  if (text.empty()) return;
  const auto [header, size] = AppendBlock(text, 8, out);
  Store(Store(header, std::byteswap<uint32_t>(text.size())), std::byteswap<uint32_t>(size));
}

}  // namespace

const Codec& FramedSnappyCodec() {
  static const Codec kCodec = {
      .name = "snappy-framed",
      .extensions = {".sz"},
      .has_magic = [](std::string_view start) { return start.starts_with(kStreamIdentifier); },
      .open = OpenDecoder<FramedDecoder>,
      .find_starts = FindChunks,
      .decoding_share = 0.25,
      .compress = CompressFramed,
      .frame_bytes = kChunkTextBytes,
      .file_start = kStreamIdentifier};
  return kCodec;
}

const Codec& HadoopSnappyCodec() {
  static const Codec kCodec = {.name = "snappy",
                               .extensions = {".snappy"},
                               .has_magic = [](std::string_view /*start*/) { return false; },
                               .open = OpenDecoder<HadoopDecoder>,
                               .find_starts = FindHadoopBlocks,
                               .decoding_share = 0.25,
                               .compress = CompressHadoop,
                               .frame_bytes = kHadoopTextBytes};
  return kCodec;
}

}  // namespace riffle
