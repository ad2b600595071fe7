#include <array>

#include <lzma.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "io/codecs/codec.h"
#include "io/codecs/decoder.h"

// xz and lzip, which liblzma both decodes.

namespace riffle {
namespace {

using namespace std::string_view_literals;

void CheckLzma(lzma_ret status) {
  if (status == LZMA_OK || status == LZMA_STREAM_END) return;
  if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
  if (status == LZMA_BUF_ERROR) FailAsCutOff();
  FailAsDamaged(status == LZMA_DATA_ERROR ? "it does not decode, or its checksum does not match"
                                          : "a header is not valid");
}

struct LzmaStream : lzma_stream {
  LzmaStream() : lzma_stream(LZMA_STREAM_INIT) {}
  LzmaStream(const LzmaStream&) = delete;
  LzmaStream& operator=(const LzmaStream&) = delete;
  ~LzmaStream() { lzma_end(this); }

  /// Runs the coder on the next bytes, and returns its status and how many it consumed.
  std::pair<lzma_ret, size_t> Feed(FileCursor& input) {
    const std::string_view bytes = input.Peek();
    next_in = reinterpret_cast<const uint8_t*>(bytes.data());
    avail_in = bytes.size();
    const lzma_ret status = lzma_code(this, bytes.empty() ? LZMA_FINISH : LZMA_RUN);
    return {status, bytes.size() - avail_in};
  }
};

class LzmaDecoder : public Decoder {
 public:
  using Decoder::Decoder;

 protected:
  Progress Decode(char* out, size_t size) override {
    stream_.next_out = reinterpret_cast<uint8_t*>(out);
    stream_.avail_out = size;
    const auto [status, consumed] = stream_.Feed(input_);
    CheckLzma(status);
    return Advance(consumed, {size - stream_.avail_out, status == LZMA_STREAM_END});
  }

  LzmaStream stream_;
};

class LzipDecoder final : public LzmaDecoder {
 public:
  using LzmaDecoder::LzmaDecoder;

 private:
  void BeginFrame() override { CheckLzma(lzma_lzip_decoder(&stream_, UINT64_MAX, 0)); }
};

/// Each member ends with its size, so they are found from the back.
std::vector<int64_t> FindLzipMembers(const fs::path& path, int64_t spacing) {
  constexpr int64_t kLeastMemberBytes = 36;
  FileCursor input(path, 0);
  input.ReadSparingly();
  std::vector<int64_t> starts;
  for (int64_t end = input.size(); end > 0;) {
    if (end < kLeastMemberBytes) return {};
    input.Skip(end - 8 - input.position());
    const uint64_t bytes = input.TakeLittleEndian(8);
    if (bytes < kLeastMemberBytes || bytes > end) return {};  // The decoder says what is wrong.
    end -= bytes;
    if (end > 0 && (starts.empty() || starts.back() - end >= spacing)) starts.push_back(end);
  }
  return {starts.rbegin(), starts.rend()};
}

/// The blocks of all streams of an xz file, from the indexes at the streams' ends.
class XzIndex {
 public:
  explicit XzIndex(const fs::path& path) {
    FileCursor input(path, 0);
    LzmaStream stream;
    lzma_index* index = nullptr;
    CheckLzma(lzma_file_info_decoder(&stream, &index, UINT64_MAX, input.size()));
    for (lzma_ret status = LZMA_OK; status != LZMA_STREAM_END;) {
      size_t consumed = 0;
      std::tie(status, consumed) = stream.Feed(input);
      if (status == LZMA_SEEK_NEEDED) {
        input.Skip(stream.seek_pos - input.position());
        continue;
      }
      if (status != LZMA_OK && status != LZMA_STREAM_END) {
        Fail("the xz index at the end of the file is missing: it is cut off or damaged");
      }
      input.Skip(consumed);
    }
    index_.reset(index);
    lzma_index_iter_init(&place, index);
  }

  bool NextBlock() { return lzma_index_iter_next(&place, LZMA_INDEX_ITER_BLOCK) == 0; }

  lzma_index_iter place{};

 private:
  struct Free {
    void operator()(lzma_index* index) const { lzma_index_end(index, nullptr); }
  };
  std::unique_ptr<lzma_index, Free> index_;
};

class XzFileDecoder final : public LzmaDecoder {
 public:
  using LzmaDecoder::LzmaDecoder;

 private:
  void BeginFrame() override {
    CheckLzma(lzma_stream_decoder(&stream_, UINT64_MAX, LZMA_CONCATENATED));
  }
};

class XzBlockDecoder final : public LzmaDecoder {
 public:
  XzBlockDecoder(const fs::path& path, int64_t begin, int64_t end)
      : LzmaDecoder(path, begin, end), index_(path) {
    SeekBlock();
  }

 private:
  /// Moves on to the next block, over what lies between streams.
  void SeekBlock() {
    int64_t offset = input_.size();
    while (offset == input_.size() && index_.NextBlock()) {
      const int64_t start = index_.place.block.compressed_file_offset;
      if (start >= input_.position()) offset = start;
    }
    input_.Skip(offset - input_.position());
  }

  void BeginFrame() override {
    std::array<lzma_filter, LZMA_FILTERS_MAX + 1> filters{};
    header_ = {.version = 1, .check = index_.place.stream.flags->check, .filters = filters.data()};
    header_.header_size = lzma_block_header_size_decode(static_cast<uint8_t>(input_.Peek()[0]));
    CheckLzma(lzma_block_header_decode(
        &header_, nullptr,
        reinterpret_cast<const uint8_t*>(input_.Take(header_.header_size).data())));
    lzma_ret status = lzma_block_compressed_size(&header_, index_.place.block.unpadded_size);
    if (status == LZMA_OK) status = lzma_block_decoder(&stream_, &header_);
    lzma_filters_free(filters.data(), nullptr);
    header_.filters = nullptr;
    CheckLzma(status);
  }

  Progress Decode(char* out, size_t size) override {
    const Progress progress = LzmaDecoder::Decode(out, size);
    if (progress.frame_ended) SeekBlock();
    return progress;
  }

  XzIndex index_;
  lzma_block header_{};  // The library writes to it until the block ends.
};

ByteStreamPtr OpenXz(const fs::path& path, int64_t begin, int64_t end) {
  if (begin == 0 && end == kToTheEnd) return OpenDecoder<XzFileDecoder>(path, begin, end);
  return OpenDecoder<XzBlockDecoder>(path, begin, end);
}

std::vector<int64_t> FindXzBlocks(const fs::path& path, int64_t spacing) {
  SpacedStarts found(spacing);
  XzIndex index(path);
  while (index.NextBlock()) found.Add(index.place.block.compressed_file_offset);
  return found.starts;
}

void CompressXz(std::string_view text, ByteWriter& out) {
  constexpr uint32_t kPreset = 1;  // Takes 9 MB a thread, where xz's default takes 94.
  const size_t most = lzma_stream_buffer_bound(text.size());
  char* begin = out.Reserve(most);
  size_t size = 0;
  CheckLzma(lzma_easy_buffer_encode(kPreset, LZMA_CHECK_CRC64, nullptr,
                                    reinterpret_cast<const uint8_t*>(text.data()), text.size(),
                                    reinterpret_cast<uint8_t*>(begin), &size, most));
  out.Commit(begin + size);
}

}  // namespace

const Codec& XzCodec() {
  static const Codec kCodec = {
      .name = "xz",
      .extensions = {".xz"},
      .has_magic = [](std::string_view start) { return start.starts_with("\xFD\x37zXZ\0"sv); },
      .open = OpenXz,
      .find_starts = FindXzBlocks,
      .decoding_share = 0.75,
      .compress = CompressXz,
      .frame_bytes = 2 * kMiB};
  return kCodec;
}

const Codec& LzipCodec() {
  static const Codec kCodec = {
      .name = "lzip",
      .extensions = {".lz"},
      .has_magic = [](std::string_view start) { return start.starts_with("LZIP\1"); },
      .open = OpenDecoder<LzipDecoder>,
      .find_starts = FindLzipMembers,
      .decoding_share = 0.75};
  return kCodec;
}

}  // namespace riffle
