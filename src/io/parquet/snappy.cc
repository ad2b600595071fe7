#include "io/parquet/snappy.h"

#include <array>
#include <bit>

#include "base/bytes.h"
#include "base/simd.h"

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

/// What a tag byte says by itself.
struct Tag {
  uint8_t length;
  uint8_t is_rare;       // A long literal or a four-byte offset.
  uint16_t offset_mask;  // For the bytes that follow.
  uint32_t offset_high;
};

constexpr std::array<Tag, 256> kTags = [] {
  std::array<Tag, 256> tags{};
  for (size_t byte = 0; byte < tags.size(); ++byte) {
    Tag& tag = tags[byte];
    const size_t kind = byte & 3;
    tag.length = kind == kCopy1 ? 4 + (byte >> 2 & 7) : 1 + (byte >> 2);
    tag.is_rare = kind == kCopy4 || (kind == kLiteral && tag.length > kLongestShortLiteral);
    tag.offset_mask = kind == kCopy1 ? 0xFF : kind == kCopy2 ? 0xFFFF : 0;
    tag.offset_high = kind == kCopy1 ? byte >> 5 << 8 : 0;
  }
  return tags;
}();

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

RIFFLE_SIMD bool DecompressTags(const char* in, const char* in_end, char* const begin,
                                char* out_end) {
  char* out = begin;
  while (in < in_end && out < out_end) {
    const size_t byte = Load<uint8_t>(in);
    const Tag tag = kTags[byte];
    const size_t kind = byte & 3;
    size_t length = tag.length;
    size_t offset = (Load<uint16_t>(in + 1) & tag.offset_mask) | tag.offset_high;
    // Literals and copies alternate unpredictably, so they share one path, chosen by masks.
    const size_t if_literal = -size_t{kind == kLiteral};
    const auto source = (reinterpret_cast<uintptr_t>(in + 1) & if_literal) |
                        ((reinterpret_cast<uintptr_t>(out) - offset) & ~if_literal);
    const bool is_plain =
        ((offset | if_literal) >= length) & (offset <= out - begin) & !tag.is_rare;
    if (is_plain) [[likely]] {
      const auto* from = std::bit_cast<const char*>(source);
      if (length <= 16) {
        Move<16>(out, from);
      } else {
        Move<kLongestCopy>(out, from);
      }
      in += 1 + kind + ((1 + (byte >> 2)) & if_literal);
    } else if (kind == kLiteral) {
      const size_t length_bytes = length - kLongestShortLiteral;
      length = 1 + (Load<uint64_t>(in + 1) & ((uint64_t{1} << 8 * length_bytes) - 1));
      in += 1 + length_bytes;
      if (std::cmp_greater(length, std::min(in_end - in, out_end - out))) return false;
      std::memcpy(out, std::exchange(in, in + length), length);
    } else {
      if (kind == kCopy4) offset = Load<uint32_t>(in + 1);
      if (offset == 0 || offset > out - begin) return false;
      Repeat(out, offset, length);
      in += kind == kCopy4 ? 5 : 1 + kind;
    }
    out += length;
  }
  return in == in_end && out == out_end;
}

}  // namespace

bool DecompressSnappy(std::string_view compressed, const Buffer& out) {
  ByteReader in(compressed);
  return in.GetVarint() == out.size() &&
         DecompressTags(in.rest().data(), compressed.data() + compressed.size(), out.data(),
                        out.data() + out.size());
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
