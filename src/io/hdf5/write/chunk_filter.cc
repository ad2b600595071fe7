#include "io/hdf5/write/chunk_filter.h"

#include <array>
#include <bit>

#include <isa-l/igzip_lib.h>
#include <liblzf/lzf.h>

#include "base/byte_size.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/simd.h"

namespace riffle::hdf5 {
namespace {

constexpr size_t kTrialBytes = 4 * kKiB;
constexpr size_t kStoredBlockBytes = 0xFFFF;

RIFFLE_SIMD void ShuffleFour(const char* __restrict in, size_t count, size_t plane_bytes,
                             char* __restrict out) {
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (size_t i = 0; i < count; ++i) {
    for (size_t byte = 0; byte < 4; ++byte) out[byte * plane_bytes + i] = in[i * 4 + byte];
  }
}

/// By halves, since eight planes at once evict one another from the cache.
RIFFLE_SIMD void ShuffleEight(const char* in, size_t count, char* out) {
  std::array<uint32_t, 2 * kKiB> halves;
  for (size_t done = 0; done < count; done += halves.size()) {
    const size_t step = std::min(halves.size(), count - done);
    for (size_t half = 0; half < 2; ++half) {
      for (size_t i = 0; i < step; ++i) {
        halves[i] = Load<uint64_t>(in + 8 * (done + i)) >> 32 * half;
      }
      ShuffleFour(reinterpret_cast<const char*>(halves.data()), step, count,
                  out + 4 * half * count + done);
    }
  }
}

/// The first byte of every value, then the second, and so on.
Buffer Shuffled(const Buffer& values, size_t width) {
  if (width == 1) return values;
  Buffer planes = Buffer::Allocate(values.size());
  const size_t count = values.size() / width;
  const char* in = values.data();
  char* out = planes.data();
  if (width == 8) {
    ShuffleEight(in, count, out);
  } else if (width == 4) {
    ShuffleFour(in, count, count, out);
  } else {
    for (size_t byte = 0; byte < width; ++byte) {
      for (size_t i = 0; i < count; ++i) *out++ = in[i * width + byte];
    }
  }
  return planes;
}

/// Appends deflate blocks that end on a byte, and are not the stream's last.
void AppendDeflated(std::string_view bytes, ByteWriter& out) {
  const Buffer work = Buffer::Allocate(ISAL_DEF_LVL1_DEFAULT);
  const size_t room = bytes.size() + bytes.size() / 8 + kKiB;
  isal_zstream stream;
  isal_deflate_stateless_init(&stream);
  stream.level = 1;
  stream.level_buf = work.as<uint8_t>();
  stream.level_buf_size = work.size();
  stream.flush = FULL_FLUSH;
  stream.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<uint8_t*>(out.Reserve(room));
  stream.avail_out = room;
  if (isal_deflate_stateless(&stream) != COMP_OK) Fail("ISA-L could not compress a chunk");
  out.Commit(reinterpret_cast<char*>(stream.next_out));
}

void AppendStoredBlock(std::string_view bytes, bool is_last, ByteWriter& out) {
  out.Put<uint8_t>(is_last ? 1 : 0);
  out.Put<uint16_t>(bytes.size());
  out.Put<uint16_t>(~bytes.size());
  out.Append(bytes);
}

/// The low bytes of measurements are noise, on which most of the time would be spent for nothing.
bool IsNoise(std::string_view plane) {
  if (plane.size() < 4 * kTrialBytes) return false;
  ByteWriter trial;
  AppendDeflated(plane.substr(plane.size() / 2, kTrialBytes), trial);
  return trial.size() >= kTrialBytes;
}

/// A zlib stream in which each plane has codes of its own.
Buffer Deflated(std::string_view bytes, size_t planes) {
  ByteWriter out;
  out.Reserve(bytes.size() + bytes.size() / 8 + 2 * kKiB);
  out.Append("\x78\x01");
  const size_t plane_bytes = bytes.size() / planes < kKiB ? bytes.size() : bytes.size() / planes;
  for (size_t at = 0; at < bytes.size(); at += plane_bytes) {
    const std::string_view plane = bytes.substr(at, plane_bytes);
    if (planes == 1 || !IsNoise(plane)) {
      AppendDeflated(plane, out);
      continue;
    }
    for (size_t done = 0; done < plane.size(); done += kStoredBlockBytes) {
      AppendStoredBlock(plane.substr(done, kStoredBlockBytes), /*is_last=*/false, out);
    }
  }
  AppendStoredBlock("", /*is_last=*/true, out);
  out.Put(std::byteswap<uint32_t>(
      isal_adler32(1, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size())));
  return out.Finish();
}

}  // namespace

ChunkCodec ChunkCodecNamed(const std::string& name) {
  if (name.empty() || name == "gzip" || name == "zlib" || name == "deflate") {
    return ChunkCodec::kGzip;
  }
  if (name == "none" || name == "uncompressed") return ChunkCodec::kNone;
  if (name == "lzf") return ChunkCodec::kLzf;
  Fail<UsageError>(
      "HDF5 has no compression \"{}\" that is read without a plugin; choose from gzip, lzf, none",
      name);
}

FilteredChunk FilterChunk(const Buffer& chunk, int shuffle_width, ChunkCodec compression) {
  if (compression == ChunkCodec::kNone) return {chunk, false};
  const Buffer planes = Shuffled(chunk, shuffle_width);
  if (compression == ChunkCodec::kGzip) return {Deflated(planes.view(), shuffle_width), true};
  const Buffer out = Buffer::Allocate(chunk.size());
  const size_t size = lzf_compress(planes.data(), planes.size(), out.data(), out.size());
  return {size > 0 ? out.Slice(0, size) : chunk, size > 0};
}

}  // namespace riffle::hdf5
