#include "io/parquet/snappy_vectors.h"

#ifdef __x86_64__

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <immintrin.h>

#define RIFFLE_VBMI __attribute__((target("avx512f,avx512bw,avx512vl,avx512vbmi,popcnt")))

// A page of numbers has two tags for each value. Finding one tag from the last takes a load's
// latency, so all tags of a block are found at once; then a lean loop copies.

// NOLINTBEGIN(portability-simd-intrinsics)
namespace riffle {
namespace {

constexpr int kBlock = 64;  // Also the most that one tag gives.
constexpr int kBlocksPerRun = 32;
constexpr int kMostTagsPerBlock = kBlock / 2;
constexpr uint16_t kOverlaps = 0x100;

/// For a copy from `offset` back, and for offset 0 a value from memory: the places of 64 old bytes
/// and then 64 new ones, among the old bytes and 64 from memory.
alignas(kBlock) constexpr auto kPatterns = [] {
  std::array<std::array<uint8_t, 2 * kBlock>, kBlock + 1> patterns{};
  for (int offset = 0; offset <= kBlock; ++offset) {
    for (int i = 0; i < 2 * kBlock; ++i) {
      patterns[offset][i] = i < kBlock || offset == 0 ? i : kBlock - offset + (i - kBlock) % offset;
    }
  }
  return patterns;
}();

struct Tags {
  static constexpr int kRoom = kBlocksPerRun * kMostTagsPerBlock;

  size_t count = 0;
  size_t near_copies = 0;               // From at most a block back.
  std::array<uint16_t, kRoom> lengths;  // With kOverlaps if a copy repeats itself.
  std::array<int32_t, kRoom> sources;   // A literal's place in the run, or minus a copy's offset.
};

RIFFLE_VBMI inline __m512i Bytes(int value) { return _mm512_set1_epi8(static_cast<char>(value)); }

RIFFLE_VBMI inline __m512i Widened(__m512i bytes, __m512i places) {
  return _mm512_maskz_permutexvar_epi8(0x5555555555555555, places, bytes);
}

/// Returns how many bytes the tags take.
RIFFLE_VBMI size_t FindTags(const char* in, const char* in_end, Tags& tags) {
  constexpr int kUnusual = 127;
  const __m512i iota = _mm512_load_si512(kPatterns[0].data());
  const __m512i beyond = _mm512_load_si512(kPatterns[0].data() + kBlock);
  size_t count = 0;
  size_t near_copies = 0;
  int first = 0;  // The place of the block's first tag.
  int done = 0;
  for (; done < kBlocksPerRun * kBlock && in_end - in - done >= 2 * kBlock; done += kBlock) {
    const __m512i tag = _mm512_loadu_si512(in + done);
    const __m512i kind = _mm512_and_si512(tag, Bytes(3));
    const __m512i size = _mm512_and_si512(_mm512_srli_epi16(tag, 2), Bytes(63));
    const __mmask64 is_literal = _mm512_testn_epi8_mask(kind, kind);
    const __mmask64 is_short_copy = _mm512_cmpeq_epi8_mask(kind, Bytes(1));
    const __m512i length = _mm512_mask_add_epi8(_mm512_add_epi8(size, Bytes(1)), is_short_copy,
                                                _mm512_and_si512(size, Bytes(7)), Bytes(4));
    const __m512i low = _mm512_loadu_si512(in + done + 1);
    const __m512i high =
        _mm512_mask_blend_epi8(is_short_copy, _mm512_loadu_si512(in + done + 2),
                               _mm512_and_si512(_mm512_srli_epi16(tag, 5), Bytes(7)));
    const __m512i offset_bits = _mm512_or_si512(low, high);
    const __mmask64 is_unusual = _mm512_mask_cmpgt_epu8_mask(is_literal, length, Bytes(60)) |
                                 _mm512_cmpeq_epi8_mask(kind, Bytes(3)) |
                                 _mm512_mask_testn_epi8_mask(~is_literal, offset_bits, offset_bits);
    const __m512i step = _mm512_mask_mov_epi8(kind, is_literal, length);
    __m512i jump = _mm512_mask_mov_epi8(_mm512_add_epi8(_mm512_add_epi8(iota, Bytes(1)), step),
                                        is_unusual, Bytes(kUnusual));

    // Jumps double in reach, and stay put once they have left the block. Word k of `places`
    // takes those that add up to k tags.
    __m512i places = Bytes(first);
#pragma GCC unroll 5
    for (const __mmask64 takes : {0xCCCCCCCCCCCCCCCC, 0xF0F0F0F0F0F0F0F0, 0xFF00FF00FF00FF00,
                                  0xFFFF0000FFFF0000, 0xFFFFFFFF00000000}) {
      places = _mm512_mask2_permutex2var_epi8(jump, places, takes, beyond);
      jump = _mm512_permutex2var_epi8(jump, jump, beyond);
    }
    alignas(kBlock) std::array<uint8_t, kBlock> exits;
    _mm512_store_si512(exits.data(), jump);
    if (exits[first] == kUnusual) break;
    first = exits[first] - kBlock;

    const __mmask32 are_tags = _mm512_testn_epi16_mask(places, _mm512_set1_epi16(kBlock));
    const __m512i lengths = Widened(length, places);
    const __m512i kinds = Widened(kind, places);
    const __mmask32 are_copies = _mm512_mask_test_epi16_mask(are_tags, kinds, kinds);
    const __m512i offsets =
        _mm512_mask_permutexvar_epi8(Widened(low, places), 0xAAAAAAAAAAAAAAAA, places, high);
    const __m512i sources = _mm512_mask_add_epi16(
        offsets, ~are_copies, _mm512_srli_epi16(places, 8), _mm512_set1_epi16(done + 1));
    const __mmask32 overlap = _mm512_mask_cmplt_epu16_mask(are_copies, offsets, lengths);
    _mm512_storeu_si512(&tags.lengths[count], _mm512_mask_add_epi16(lengths, overlap, lengths,
                                                                    _mm512_set1_epi16(kOverlaps)));
    const auto store_sources = [&](size_t at, __m256i half, __mmask16 negative) RIFFLE_VBMI {
      const __m512i wide = _mm512_maskz_cvtepu16_epi32(0xFFFF, half);
      _mm512_storeu_si512(&tags.sources[at],
                          _mm512_mask_sub_epi32(wide, negative, _mm512_setzero_si512(), wide));
    };
    store_sources(count, _mm512_maskz_extracti64x4_epi64(0xF, sources, 0), are_copies);
    store_sources(count + 16, _mm512_maskz_extracti64x4_epi64(0xF, sources, 1), are_copies >> 16);
    count += std::popcount<uint32_t>(are_tags);
    near_copies += std::popcount<uint32_t>(
        _mm512_mask_cmple_epu16_mask(are_copies, offsets, _mm512_set1_epi16(kBlock)));
  }
  tags.count = count;
  tags.near_copies = near_copies;
  return done + first;
}

/// Literals and copies alternate unpredictably, so this must not branch.
inline const char* SourceOf(ptrdiff_t source, const char* in, const char* out) {
  asm("test %1, %1; cmovs %2, %0" : "+r"(in) : "r"(source), "r"(out) : "cc");
  return in + source;
}

/// These two return how many tags they followed, and move `end` on.
template <bool kChecks>
RIFFLE_VBMI size_t CopyFromMemory(const Tags& tags, const char* in, const char* begin, char*& end,
                                  const char* out_end) {
  char* out = end;
  const size_t count = tags.count;
  size_t i = 0;
#pragma GCC unroll 4
  for (; i < count; ++i) {
    const ptrdiff_t source = tags.sources[i];
    size_t length = tags.lengths[i];
    if (kChecks && (out >= out_end || out - begin + source < 0)) break;
    const char* from = SourceOf(source, in, out);
    if (length <= 16) [[likely]] {
      _mm_storeu_epi8(out, _mm_loadu_epi8(from));
    } else if (length < kOverlaps) {
      _mm512_storeu_si512(out, _mm512_loadu_si512(from));
    } else {
      length -= kOverlaps;
      const __m512i places = _mm512_add_epi8(_mm512_load_si512(&kPatterns[-source][kBlock]),
                                             Bytes(static_cast<int>(-source)));
      _mm512_storeu_si512(out,
                          _mm512_maskz_permutexvar_epi8(~0ULL, places, _mm512_loadu_si512(from)));
    }
    out += length;
  }
  end = out;
  return i;
}

/// Loading bytes that have just been stored in pieces stalls. Where most copies are that near, as
/// in sorted numbers, they come from a register that holds the last block of output.
template <bool kChecks>
RIFFLE_VBMI size_t CopyFromRegister(const Tags& tags, const char* in, const char* begin, char*& end,
                                    const char* out_end) {
  char* out = end;
  __m512i recent = _mm512_loadu_si512(out - kBlock);
  const size_t count = tags.count;
  size_t i = 0;
#pragma GCC unroll 4
  for (; i < count; ++i) {
    const ptrdiff_t source = tags.sources[i];
    const size_t length = tags.lengths[i] % kOverlaps;
    if (kChecks && (out >= out_end || out - begin + source < 0)) break;
    const ptrdiff_t near = -source & -ptrdiff_t{static_cast<size_t>(-source) <= kBlock};
    recent = _mm512_permutex2var_epi8(recent, _mm512_loadu_si512(&kPatterns[near][length]),
                                      _mm512_loadu_si512(SourceOf(source + near, in, out)));
    out += length;
    _mm512_storeu_si512(out - kBlock, recent);
  }
  end = out;
  return i;
}

}  // namespace
// NOLINTEND(portability-simd-intrinsics)

SnappyProgress DecompressWithVectors(SnappyProgress at, const char* in_end, const char* begin,
                                     const char* out_end) {
  if (!__builtin_cpu_supports("avx512vbmi")) return at;
  Tags tags;
  while (const size_t bytes = FindTags(at.in, in_end, tags)) {
    const bool are_near = 5 * tags.near_copies > tags.count && at.out - begin >= kBlock;
    // Away from both ends of the output, no tag can reach outside it.
    const bool is_safe = at.out - begin >= UINT16_MAX &&
                         out_end - at.out >= static_cast<ptrdiff_t>(kBlock * tags.count);
    const auto copy = are_near ? (is_safe ? CopyFromRegister<false> : CopyFromRegister<true>)
                               : (is_safe ? CopyFromMemory<false> : CopyFromMemory<true>);
    if (copy(tags, at.in, begin, at.out, out_end) < tags.count) return {nullptr, at.out};
    at.in += bytes;
  }
  return at;
}

}  // namespace riffle

#else

riffle::SnappyProgress riffle::DecompressWithVectors(SnappyProgress at, const char* /*in_end*/,
                                                     const char* /*begin*/,
                                                     const char* /*out_end*/) {
  return at;
}

#endif
