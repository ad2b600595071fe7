#include "io/codecs/gzip.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <zlib.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "io/codecs/codec.h"

namespace riffle {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kMagic = "\x1F\x8B\x08";

/// A BGZF block is a gzip member whose header ends with the member's size, less one.
constexpr std::string_view kBgzfHeader = "\x1F\x8B\x08\x04\0\0\0\0\0\xFF\x06\0BC\x02\0"sv;
constexpr std::string_view kBgzfEnd =
    "\x1F\x8B\x08\x04\0\0\0\0\0\xFF\x06\0BC\x02\0\x1B\0\x03\0\0\0\0\0\0\0\0\0"sv;
constexpr size_t kBgzfHeaderBytes = kBgzfHeader.size() + 2;
constexpr size_t kBgzfBlockBytes = 64 * kKiB;
constexpr size_t kBgzfTextBytes = 0xFF00;  // Fits a block even if it does not compress.
constexpr size_t kTrailerBytes = 8;

bool StartsBgzfBlock(std::string_view bytes) {
  return bytes.size() >= kBgzfHeaderBytes && bytes.starts_with(kBgzfHeader.substr(0, 4)) &&
         bytes.substr(10, 6) == kBgzfHeader.substr(10);
}

class GzipDecoder final : public Decoder {
 public:
  GzipDecoder(const fs::path& path, int64_t begin, int64_t end) : Decoder(path, begin, end) {
    isal_inflate_init(&state_);
  }

  /// Starts inside a member, and keeps the checksums of the next `text_bytes` apart.
  void Resume(const GzipPoint& point, int64_t text_bytes) {
    share_left_ = text_bytes;
    if (!point.window) return;
    in_frame_ = true;
    saw_header_ = false;
    isal_inflate_set_dict(&state_, point.window.as<uint8_t>(), point.window.size());
    state_.read_in = input_.TakeLittleEndian(1) >> (point.bit % 8);
    state_.read_in_length = 8 - point.bit % 8;
  }

  ChecksumShare FinishChecksums() override {
    // A member that ends just where the share does is this reader's to report.
    if (char next = 0; share_left_ == 0) Read(&next, 1);
    return share_;
  }

 private:
  void BeginFrame() override {
    const bool is_bgzf = StartsBgzfBlock(input_.Peek(kBgzfHeaderBytes));
    in_frame_ = SkipGzipHeader(input_);
    if (in_frame_) is_bgzf_ = is_bgzf;
    isal_inflate_reset(&state_);
    member_ = {};
    saw_header_ = true;
  }

  Progress Decode(char* out, size_t size) override {
    const std::string_view bytes = input_.Peek();
    const auto room = std::min<int64_t>(
        {static_cast<int64_t>(size), kGiB, share_left_ > 0 ? share_left_ : kToTheEnd});
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
    state_.avail_in = bytes.size();
    state_.next_out = reinterpret_cast<uint8_t*>(out);
    state_.avail_out = room;
    if (isal_inflate(&state_) != ISAL_DECOMP_OK) FailAsDamaged("it is not valid deflate data");
    const size_t count = room - state_.avail_out;
    member_.sum = crc32_gzip_refl(member_.sum, reinterpret_cast<uint8_t*>(out), count);
    member_.count += count;
    share_left_ -= count;
    if (share_left_ >= 0) share_.SetOpenPart(member_);
    const Progress progress =
        Advance(bytes.size() - state_.avail_in, {count, state_.block_state == ISAL_BLOCK_FINISH});
    if (progress.frame_ended) EndMember();
    return progress;
  }

  void EndMember() {
    input_.Skip(-(state_.read_in_length / 8));  // Bytes that it took in but did not need.
    CountedChecksum stored;
    stored.sum = input_.TakeLittleEndian(4);
    stored.count = input_.TakeLittleEndian(4);
    if (saw_header_) VerifyChecksum(member_, stored);
    if (share_left_ >= 0 && member_.count > 0) share_.EndMember(member_, stored);
  }

  /// BGZF ends with an empty block, so that a cut between blocks can be told.
  void CheckEnd() const override {
    if (is_bgzf_ && member_.count > 0) Fail("the BGZF end marker is missing: the file is cut off");
  }

  inflate_state state_;
  CountedChecksum member_;
  bool saw_header_ = true;
  bool is_bgzf_ = false;
  ChecksumShare share_;
  int64_t share_left_ = -1;  // Negative once past the share, or if there is none.
};

/// Two headers in a row, the second where the first says, do not occur by chance.
std::vector<int64_t> FindBgzfStarts(const fs::path& path, int64_t spacing) {
  FileCursor input(path, 0);
  SpacedStarts found(spacing);
  if (!StartsBgzfBlock(input.Peek(kBgzfHeaderBytes))) return {};
  for (int64_t from = spacing; from < input.size();
       from = std::max(from + spacing, found.next_wanted())) {
    input.Skip(from - input.position());
    const std::string_view bytes = input.Peek(2 * kBgzfBlockBytes + kBgzfHeaderBytes);
    for (size_t at = bytes.find(kMagic); at < kBgzfBlockBytes; at = bytes.find(kMagic, at + 1)) {
      if (!StartsBgzfBlock(bytes.substr(at))) continue;
      const size_t next = at + Load<uint16_t>(bytes.data() + at + kBgzfHeader.size()) + 1;
      if (next >= bytes.size() || !StartsBgzfBlock(bytes.substr(next))) continue;
      found.Add(from + at);
      break;
    }
  }
  return found.starts;
}

void CompressBgzf(std::string_view text, ByteWriter& out) {
  constexpr int kLevel = 3;  // Within a few percent of gzip's default size, and far faster.
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(kLevel), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  for (size_t done = 0; done < text.size(); done += kBgzfTextBytes) {
    const std::string_view piece = text.substr(done, kBgzfTextBytes);
    char* block = out.Reserve(kBgzfBlockBytes);
    const size_t deflated = libdeflate_deflate_compress(
        compressor.get(), piece.data(), piece.size(), block + kBgzfHeaderBytes,
        kBgzfBlockBytes - kBgzfHeaderBytes - kTrailerBytes);
    char* end = std::ranges::copy(kBgzfHeader, block).out;
    end = Store<uint16_t>(end, kBgzfHeaderBytes + deflated + kTrailerBytes - 1) + deflated;
    end = Store<uint32_t>(end, libdeflate_crc32(0, piece.data(), piece.size()));
    out.Commit(Store<uint32_t>(end, piece.size()));
  }
}

}  // namespace

bool SkipGzipHeader(FileCursor& input) {
  enum Flags { kHeaderCrc = 2, kExtra = 4, kName = 8, kComment = 16 };
  while (input.Peek().starts_with('\0')) input.Skip(1);  // Tapes pad files so.
  if (input.at_end()) return false;
  if (!kMagic.starts_with(input.Peek(kMagic.size()).substr(0, kMagic.size()))) {
    FailAsDamaged("other data follows a gzip member");
  }
  const int flags = static_cast<uint8_t>(input.Take(10)[3]);
  if ((flags & kExtra) != 0) input.Take(input.TakeLittleEndian(2));
  for (const int text : {kName, kComment}) {
    while ((flags & text) != 0 && input.TakeLittleEndian(1) != 0) {
    }
  }
  if ((flags & kHeaderCrc) != 0) input.Take(2);
  return true;
}

ByteStreamPtr ResumeGzip(const fs::path& path, const GzipPoint& point, int64_t text_bytes) {
  auto decoder = std::make_unique<GzipDecoder>(path, point.bit / 8, kToTheEnd);
  decoder->Resume(point, text_bytes);
  return SliceStream(std::move(decoder), 0, text_bytes);
}

const Codec& GzipCodec() {
  static const Codec kCodec = {
      .name = "gzip",
      .extensions = {".gz", ".bgz", ".gzip", ".bgzf"},
      .has_magic = [](std::string_view start) { return start.starts_with(kMagic); },
      .open = OpenDecoder<GzipDecoder>,
      .find_starts = FindBgzfStarts,
      .decoding_share = 0.3,
      .compress = CompressBgzf,
      .frame_bytes = 16 * kBgzfTextBytes,
      .file_end = kBgzfEnd,
      .combine =
          [](CountedChecksum first, CountedChecksum second) {
            return CountedChecksum{
                static_cast<uint32_t>(crc32_combine(first.sum, second.sum, second.count)),
                first.count + second.count};
          }};
  return kCodec;
}

}  // namespace riffle
