#include "io/text/delimiter_search.h"

#include <bit>

#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/text/delimiter_search.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace riffle::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A bit for each of 64 bytes that is `letter`.
HWY_INLINE uint64_t Matches(const char* bytes, char letter) {
  const hn::CappedTag<uint8_t, 64> tag;
  uint64_t bits = 0;
  for (size_t i = 0; i < 64; i += hn::Lanes(tag)) {
    const auto loaded = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(bytes) + i);
    bits |= hn::BitsFromMask(tag, hn::Eq(loaded, hn::Set(tag, letter))) << i;
  }
  return bits;
}

HWY_INLINE uint64_t FirstBits(size_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

/// Sets each bit that has an odd number of set bits at or below it.
HWY_INLINE uint64_t RunningParity(uint64_t bits) {
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

/// Each bit moved to the next byte's place; `carry` takes the last across words.
HWY_INLINE uint64_t Following(uint64_t bits, uint64_t& carry) {
  return bits << 1 | std::exchange(carry, bits >> 63);
}

Delimiters Find(std::string_view lines, const Dialect& dialect, bool in_quotes,
                uint32_t* positions) {
  const char separator = dialect.separator[0];
  const char newline = dialect.newline;
  const char quote = dialect.quote;
  uint64_t inside = in_quotes ? ~uint64_t{0} : 0;
  uint64_t after_field = in_quotes ? 0 : 1;
  uint64_t after_closing = 0;
  uint64_t after_return = 0;
  uint64_t any_quotes = 0;
  uint64_t doubled = 0;
  uint64_t irregular = 0;
  size_t newline_count = 0;
  uint32_t* out = positions;
  for (size_t base = 0; base < lines.size(); base += 64) {
    const char* bytes = lines.data() + base;
    const uint64_t within = FirstBits(lines.size() - base);
    const uint64_t quotes = quote == 0 ? 0 : Matches(bytes, quote) & within;
    uint64_t newlines = Matches(bytes, newline) & within;
    uint64_t delimiters = (Matches(bytes, separator) & within) | newlines;
    if ((quotes | inside | after_closing | after_return) == 0) {
      after_field = delimiters >> 63;
    } else {
      const uint64_t quoted = RunningParity(quotes) ^ inside;
      inside = -(quoted >> 63);
      delimiters &= ~quoted;
      newlines &= ~quoted;
      const uint64_t opening = quotes & quoted;
      const uint64_t closed = Following(quotes & ~quoted, after_closing);
      const uint64_t returns = closed & Matches(bytes, '\r') & ~newlines;
      irregular |= opening & ~(Following(delimiters, after_field) | closed);
      irregular |= closed & ~(delimiters | opening | returns);
      irregular |= Following(returns, after_return) & ~newlines;
      doubled |= closed & opening;
      any_quotes |= quotes;
    }
    newline_count += std::popcount(newlines);
    // Writing eight whether or not there are so many saves a mispredicted branch for each.
    uint32_t* next = std::exchange(out, out + std::popcount(delimiters));
    do {
      for (int i = 0; i < 8; ++i, delimiters &= delimiters - 1) {
        *next++ = base + std::countr_zero(delimiters);
      }
    } while (delimiters != 0);
  }
  return {.count = static_cast<size_t>(out - positions),
          .newlines = newline_count,
          .has_quotes = any_quotes != 0,
          .has_doubled_quotes = doubled != 0,
          .ends_in_quotes = inside != 0,
          .is_regular = irregular == 0};
}

size_t Count(std::string_view text, char byte) {
  size_t count = 0;
  for (size_t base = 0; base < text.size(); base += 64) {
    count += std::popcount(Matches(text.data() + base, byte) & FirstBits(text.size() - base));
  }
  return count;
}

}  // namespace
}  // namespace riffle::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace riffle {

HWY_EXPORT(Find);
HWY_EXPORT(Count);

Delimiters FindDelimiters(std::string_view lines, const Dialect& dialect, bool in_quotes,
                          uint32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(Find)(lines, dialect, in_quotes, positions);
}

size_t CountByte(std::string_view text, char byte) {
  return HWY_DYNAMIC_DISPATCH(Count)(text, byte);
}

}  // namespace riffle
#endif
