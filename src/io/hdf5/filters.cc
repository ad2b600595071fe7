#include "io/hdf5/filters.h"

#include <array>
#include <bit>
#include <cerrno>
#include <map>
#include <span>

#include <blosc.h>
#include <bzlib.h>
#include <libdeflate.h>
#include <liblzf/lzf.h>
#include <lz4.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/byte_size.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/simd.h"
#include "io/hdf5/decode.h"

namespace riffle::hdf5 {
namespace {

/// What a decompressor returns in place of a size.
constexpr int64_t kNeedsRoom = -1;
constexpr int64_t kInvalid = -2;

int64_t Inflate(std::string_view in, std::span<char> out) {
  thread_local const std::unique_ptr<libdeflate_decompressor,
                                     decltype(&libdeflate_free_decompressor)>
      state(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  size_t size = 0;
  const libdeflate_result result =
      libdeflate_zlib_decompress(state.get(), in.data(), in.size(), out.data(), out.size(), &size);
  if (result == LIBDEFLATE_SUCCESS) return static_cast<int64_t>(size);
  return result == LIBDEFLATE_INSUFFICIENT_SPACE ? kNeedsRoom : kInvalid;
}

int64_t Lzf(std::string_view in, std::span<char> out) {
  if (in.empty()) return kInvalid;
  const unsigned size = lzf_decompress(in.data(), in.size(), out.data(), out.size());
  return size > 0 ? size : errno == E2BIG ? kNeedsRoom : kInvalid;
}

int64_t Blosc(std::string_view in, std::span<char> out) {
  size_t size = 0;
  if (blosc_cbuffer_validate(in.data(), in.size(), &size) != 0) return kInvalid;
  if (size > out.size()) return kNeedsRoom;
  const int done = blosc_decompress_ctx(in.data(), out.data(), size, /*numinternalthreads=*/1);
  return done == size ? done : kInvalid;
}

int64_t Zstd(std::string_view in, std::span<char> out) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state(ZSTD_createDCtx(),
                                                                                ZSTD_freeDCtx);
  const size_t size =
      ZSTD_decompressDCtx(state.get(), out.data(), out.size(), in.data(), in.size());
  if (ZSTD_isError(size) == 0) return static_cast<int64_t>(size);
  return ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall ? kNeedsRoom : kInvalid;
}

/// The whole size and that of a block, then each block after its stored size, all big-endian.
int64_t Lz4(std::string_view in, std::span<char> out) {
  ByteReader reader(in);
  const uint64_t size = std::byteswap(reader.Get<uint64_t>());
  const uint64_t block_size = std::byteswap(reader.Get<uint32_t>());
  if (size > out.size()) return kNeedsRoom;
  for (uint64_t done = 0; done < size; done += block_size) {
    const auto wanted = static_cast<int>(std::min(block_size, size - done));
    const std::string_view block = reader.Take(std::byteswap(reader.Get<uint32_t>()));
    if (block.size() == wanted) {
      std::ranges::copy(block, &out[done]);
    } else if (LZ4_decompress_safe(block.data(), &out[done], static_cast<int>(block.size()),
                                   wanted) != wanted) {
      return kInvalid;
    }
  }
  return static_cast<int64_t>(size);
}

int64_t Bzip2(std::string_view in, std::span<char> out) {
  unsigned size = out.size();
  const int result =
      BZ2_bzBuffToBuffDecompress(out.data(), &size, const_cast<char*>(in.data()), in.size(), 0, 0);
  return result == BZ_OK ? size : result == BZ_OUTBUFF_FULL ? kNeedsRoom : kInvalid;
}

struct Compression {
  const char* name;
  int64_t (*decompress)(std::string_view in, std::span<char> out);
};

/// By the numbers that The HDF Group has registered.
const std::map<H5Z_filter_t, Compression>& Compressions() {
  static const std::map<H5Z_filter_t, Compression> kCompressions = {
      {H5Z_FILTER_DEFLATE, {"deflate", Inflate}},
      {307, {"bzip2", Bzip2}},
      {32000, {"lzf", Lzf}},
      {32001, {"blosc", Blosc}},
      {32004, {"lz4", Lz4}},
      {32015, {"zstd", Zstd}}};
  return kCompressions;
}

Buffer Decompress(const Compression& compression, std::string_view stored, size_t likely_bytes) {
  constexpr size_t kMostBytes = 2 * kGiB - 1;
  for (size_t room = std::min(likely_bytes, kMostBytes);; room = std::min(2 * room, kMostBytes)) {
    const Buffer out = Buffer::Allocate(room);
    const int64_t size = compression.decompress(stored, {out.data(), room});
    if (size >= 0) return out.Slice(0, size);
    if (size == kInvalid || room == kMostBytes) {
      FailAsDamagedChunk(fmt::format("it is not valid {} data", compression.name));
    }
  }
}

/// The two sums of Fletcher's checksum over big-endian words of 16 bits, each modulo 65535.
RIFFLE_SIMD std::pair<uint32_t, uint32_t> FletcherSums(std::string_view bytes) {
  constexpr uint32_t kBlockWords = 256;  // Their weighted sum fits 32 bits.
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  uint64_t plain = 0;
  uint64_t running = 0;
  for (size_t words = bytes.size() / 2; words > 0;) {
    const uint32_t count = std::min<size_t>(words, kBlockWords);
    uint32_t sum = 0;
    uint32_t weighted = 0;
    for (size_t i = 0; i < count; ++i) {
      const uint32_t word = std::byteswap(Load<uint16_t>(data + 2 * i));
      sum += word;
      weighted += word * (count - static_cast<uint32_t>(i));
    }
    running = (running + plain * count + weighted) % 65535;
    plain = (plain + sum) % 65535;
    data += size_t{2} * count;
    words -= count;
  }
  if (bytes.size() % 2 != 0) {
    plain = (plain + (*data << 8)) % 65535;
    running = (running + plain) % 65535;
  }
  return {plain, running};
}

Buffer WithoutChecksum(const Buffer& stored) {
  if (stored.size() < 4) FailAsDamagedChunk("it has no checksum");
  Buffer data = stored.Slice(0, stored.size() - 4);
  const auto sums = FletcherSums(data.view());
  const auto low = Load<uint16_t>(data.data() + data.size());
  const auto high = Load<uint16_t>(data.data() + data.size() + 2);
  const auto matches = [&](uint16_t plain, uint16_t running) {
    return sums.first == plain % 65535 && sums.second == running % 65535;
  };
  // Libraries before 1.6.3 swapped the bytes.
  if (!matches(low, high) &&
      !matches(std::byteswap<uint16_t>(low), std::byteswap<uint16_t>(high))) {
    FailAsDamagedChunk("its checksum is wrong");
  }
  return data;
}

template <int kSize>
RIFFLE_SIMD void Interleave(const char* __restrict planes, int64_t step, int64_t count,
                            char* __restrict out) {
  for (int64_t i = 0; i < count; ++i) {
#pragma GCC unroll 8
    for (int plane = 0; plane < kSize; ++plane) out[i * kSize + plane] = planes[plane * step + i];
  }
}

void InterleaveUpTo8(const char* planes, int64_t step, int64_t size, int64_t count, char* out) {
  if (size == 8) return Interleave<8>(planes, step, count, out);
  if (size == 4) return Interleave<4>(planes, step, count, out);
  if (size == 2) return Interleave<2>(planes, step, count, out);
  std::copy_n(planes, count, out);
}

/// Bytes at the end that make no whole value were left in place.
Buffer Unshuffled(const Buffer& stored, int64_t size) {
  const int64_t count = std::ssize(stored.view()) / size;
  Buffer out = Buffer::Allocate(stored.size());
  Unshuffle(stored.data(), count, size, count, out.data());
  std::ranges::copy(stored.view().substr(count * size), out.data() + count * size);
  return out;
}

template <H5Z_filter_t kId>
size_t UndoForLibrary(unsigned flags, size_t /*count*/, const unsigned* /*parameters*/, size_t size,
                      size_t* capacity, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  try {
    const Buffer plain = Decompress(Compressions().at(kId), {static_cast<char*>(*buffer), size},
                                    std::max<size_t>(4 * size, kMiB));
    void* copy = H5allocate_memory(plain.size(), /*clear=*/false);
    if (copy == nullptr) return 0;
    std::memcpy(copy, plain.data(), plain.size());
    H5free_memory(std::exchange(*buffer, copy));
    return *capacity = plain.size();
  } catch (const std::exception&) {
    return 0;
  }
}

template <H5Z_filter_t kId>
void Lend() {
  if (H5Zfilter_avail(kId) > 0) return;
  const H5Z_class2_t filter{.version = H5Z_CLASS_T_VERS,
                            .id = kId,
                            .encoder_present = 1,  // Or no dataset could be created with it.
                            .decoder_present = 1,
                            .name = Compressions().at(kId).name,
                            .filter = UndoForLibrary<kId>};
  Checked(H5Zregister(&filter));
}

}  // namespace

bool Filter::is_built_in() const {
  return id == H5Z_FILTER_SHUFFLE || id == H5Z_FILTER_FLETCHER32 || Compressions().contains(id);
}

bool Filter::ShufflesValuesOf(int64_t size) const {
  return id == H5Z_FILTER_SHUFFLE && parameters.size() == 1 && parameters[0] == size;
}

Buffer Filter::Undo(const Buffer& stored, size_t chunk_bytes) const {
  constexpr size_t kRoomForChecksum = 4;
  if (id == H5Z_FILTER_FLETCHER32) return WithoutChecksum(stored);
  if (id != H5Z_FILTER_SHUFFLE) {
    return Decompress(Compressions().at(id), stored.view(), chunk_bytes + kRoomForChecksum);
  }
  if (parameters.size() != 1 || parameters[0] == 0) FailAsDamagedChunk("its shuffle has no size");
  return Unshuffled(stored, parameters[0]);
}

std::vector<Filter> FiltersOf(hid_t creation_properties) {
  std::vector<Filter> filters(Checked(H5Pget_nfilters(creation_properties)));
  for (size_t i = 0; i < filters.size(); ++i) {
    Filter& filter = filters[i];
    std::array<unsigned, 8> parameters{};
    size_t count = parameters.size();
    std::array<char, 64> name{};
    filter.id = Checked(H5Pget_filter2(creation_properties, i, nullptr, &count, parameters.data(),
                                       name.size() - 1, name.data(), nullptr));
    filter.parameters.assign(parameters.begin(),
                             parameters.begin() + std::min(count, parameters.size()));
    if (!filter.is_built_in() && H5Zfilter_avail(filter.id) <= 0) {
      const std::string_view described = name.data();
      Fail("it needs the filter {} ({}); set HDF5_PLUGIN_PATH to a folder that has its plugin",
           filter.id, described.empty() ? "unnamed" : described.substr(0, described.find(';')));
    }
  }
  return filters;
}

void LendFiltersToLibrary() {
  static bool is_done = false;
  if (std::exchange(is_done, true)) return;
  Lend<307>();
  Lend<32000>();
  Lend<32001>();
  Lend<32004>();
  Lend<32015>();
}

void Unshuffle(const char* planes, int64_t step, int64_t size, int64_t count, char* out) {
  if (size <= 8 && std::has_single_bit<uint64_t>(size)) {
    return InterleaveUpTo8(planes, step, size, count, out);
  }
  // Wider values are put together a word at a time, in runs that stay in the cache.
  constexpr int64_t kRunValues = 256;
  std::array<char, 8 * kRunValues> words;
  for (int64_t first = 0; first < count; first += kRunValues) {
    const int64_t run = std::min(kRunValues, count - first);
    for (int64_t plane = 0; plane < size;) {
      const int64_t width = std::bit_floor<uint64_t>(std::min<int64_t>(size - plane, 8));
      InterleaveUpTo8(planes + plane * step + first, step, width, run, words.data());
      CopyPieces(words.data(), width, out + first * size + plane, size, width, run);
      plane += width;
    }
  }
}

void FailAsDamagedChunk(std::string_view detail) { Fail("a chunk is damaged: {}", detail); }

}  // namespace riffle::hdf5
