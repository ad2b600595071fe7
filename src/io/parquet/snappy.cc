#include "io/parquet/snappy.h"

#include <array>
#include <bit>

#include "base/bytes.h"
#include "base/simd.h"
#include "io/parquet/snappy_vectors.h"

namespace riffle {
namespace {

constexpr size_t kWord = sizeof(uint64_t);

char LiteralTag(size_t length) { return static_cast<char>((length - 1) << 2); }

/// Each value is a literal of its low bytes and a copy of the rest from eight bytes back. Snappy
/// copies no fewer than four bytes, so a value that shares less is all literal.
RIFFLE_SIMD char* CompressWords(const char* in, const char* end, char* out) {
  for (; in != end; in += kWord) {
    const auto value = Load<uint64_t>(in);
    const size_t shared = std::countl_zero((value ^ Load<uint64_t>(in - kWord)) | 1) / 8;
    const size_t copies = shared >> 2;
    const size_t literal = kWord - (shared & -copies);
    *out = LiteralTag(literal);
    Store(out + 1, value);
    out += 1 + literal;
    Store<uint16_t>(out, kWord << 8 | (shared & 3) << 2 | 1);
    out += 2 * copies;
  }
  return out;
}

enum TagKind { kLiteral, kCopy1, kCopy2, kCopy4 };
constexpr size_t kLongestShortLiteral = 60;
constexpr size_t kLongestCopy = 64;

constexpr size_t kWindow = 512;

/// What each byte of a window of input would mean if a tag began there. Working that out for all
/// of them with SIMD leaves the serial loop, from one tag to the next, almost nothing to do.
struct Tags {
  std::array<uint8_t, kWindow> steps;  // To the next tag; 0 if this one needs care.
  std::array<uint8_t, kWindow> lengths;
  std::array<uint16_t, kWindow> offsets;  // 0 for a literal.
};

RIFFLE_SIMD void ReadTags(const uint8_t* __restrict in, size_t count, Tags& __restrict tags) {
  for (size_t i = 0; i < count; ++i) {
    const uint8_t kind = in[i] & 3;
    const uint8_t if_literal = -uint8_t{kind == kLiteral};
    const uint8_t if_copy1 = -uint8_t{kind == kCopy1};
    const uint8_t size = in[i] >> 2;
    const uint8_t length = (if_copy1 & (4 + (size & 7))) | (~if_copy1 & (1 + size));
    const uint8_t low = in[i + 1] & ~if_literal;
    const uint8_t high = ((if_copy1 & in[i] >> 5) | (~if_copy1 & in[i + 2])) & ~if_literal;
    const uint8_t if_overlapping = ~if_literal & -uint8_t{high == 0} & -uint8_t{low < length};
    const uint8_t if_long = if_literal & -uint8_t{length > kLongestShortLiteral};
    const uint8_t if_rare = if_overlapping | if_long | -uint8_t{kind == kCopy4};
    tags.steps[i] = (1 + kind + (length & if_literal)) & ~if_rare;
    tags.lengths[i] = length;
    tags.offsets[i] = high << 8 | low;
  }
}

template <size_t kBytes>
void Move(char* to, const char* from) {
  Store(to, Load<std::array<char, kBytes>>(from));
}

/// A copy that overlaps its source repeats it.
void Repeat(char* out, size_t offset, size_t length) {
  for (size_t done = 0; done < length; done += offset + done) {
    Move<kLongestCopy>(out + done, out - offset);
  }
}

/// With `in_parts`, it tells where in the input the output became full.
RIFFLE_SIMD SnappyProgress DecompressTags(const char* in, const char* in_end, char* const begin,
                                          char* out_end, bool in_parts = false) {
  constexpr ptrdiff_t kMostGrowth = 22;
  char* out = begin;
  Tags tags;
  while (in < in_end) {
    const ptrdiff_t safe_bytes =
        std::clamp((out_end - out) / kMostGrowth, ptrdiff_t{0}, in_end - in);
    const SnappyProgress quick =
        DecompressWithVectors({in, out}, in_parts ? in + safe_bytes : in_end, begin, out_end);
    if (quick.in == nullptr) return quick;
    in = quick.in;
    out = quick.out;
    const size_t count = std::min<size_t>(kWindow, in_end - in);
    ReadTags(reinterpret_cast<const uint8_t*>(in), count, tags);
    size_t i = 0;
    while (i < count) {
      size_t length = tags.lengths[i];
      size_t offset = tags.offsets[i];
      if (out >= out_end) return {in + i, out};
      if (const size_t step = tags.steps[i]; step != 0 && offset <= out - begin) [[likely]] {
        // Literals and copies alternate unpredictably, so they share one path.
        const char* from =
            __builtin_expect_with_probability(offset == 0, true, 0.5) ? in + i + 1 : out - offset;
        if (length <= 16) [[likely]] {
          Move<16>(out, from);
        } else {
          Move<kLongestCopy>(out, from);
        }
        i += step;
      } else if (const size_t kind = in[i] & 3; kind == kLiteral) {
        const size_t length_bytes = length - kLongestShortLiteral;
        length = 1 + (Load<uint64_t>(in + i + 1) & ((uint64_t{1} << 8 * length_bytes) - 1));
        i += 1 + length_bytes;
        if (std::cmp_greater(length, std::min(in_end - (in + i), out_end - out))) {
          return {nullptr, out};
        }
        std::memcpy(out, in + std::exchange(i, i + length), length);
      } else {
        if (kind == kCopy4) offset = Load<uint32_t>(in + i + 1);
        if (offset == 0 || offset > out - begin) return {nullptr, out};
        Repeat(out, offset, length);
        i += kind == kCopy4 ? 5 : 1 + kind;
      }
      out += length;
    }
    in += i;
  }
  return {in, out};
}

}  // namespace

bool DecompressSnappy(std::string_view compressed, const Buffer& out) {
  ByteReader in(compressed);
  if (in.GetVarint() != out.size()) return false;
  const char* in_end = compressed.data() + compressed.size();
  char* out_end = out.data() + out.size();
  const SnappyProgress end = DecompressTags(in.rest().data(), in_end, out.data(), out_end);
  return end.in == in_end && end.out == out_end;
}

std::optional<size_t> DecompressSnappyPart(std::string_view tags, const Buffer& out) {
  const char* in_end = tags.data() + tags.size();
  char* out_end = out.data() + out.size();
  const SnappyProgress end =
      DecompressTags(tags.data(), in_end, out.data(), out_end, /*in_parts=*/true);
  if (end.in == nullptr || end.in > in_end || end.out != out_end) return std::nullopt;
  return end.in - tags.data();
}

Buffer DecompressSnappyStart(std::string_view start, size_t bytes) {
  ByteReader in(start);
  in.GetVarint();
  // The last tag may be cut off.
  const size_t sound = in.rest().size() - std::min(in.rest().size(), kLongestCopy);
  const Buffer out = Buffer::Allocate(bytes);
  const SnappyProgress end =
      DecompressTags(in.rest().data(), in.rest().data() + sound, out.data(), out.data() + bytes);
  return out.Slice(0, std::min<size_t>(bytes, end.out - out.data()));
}

Buffer CompressNeighbouringWords(std::string_view page) {
  ByteWriter out;
  out.Reserve(page.size() + page.size() / kWord + 4 * kWord);
  out.PutVarint(page.size());
  const std::string_view lead = page.substr(0, kWord + page.size() % kWord);
  if (!lead.empty()) out.Append(LiteralTag(lead.size()));
  out.Append(lead);
  out.Commit(CompressWords(page.data() + lead.size(), page.data() + page.size(), out.Reserve(0)));
  return out.Finish();
}

}  // namespace riffle
