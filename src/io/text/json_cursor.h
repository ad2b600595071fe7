#pragma once

#include <bit>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/buffer.h"

namespace riffle {

struct JsonSyntaxError {
  const char* place;
  const char* problem;  ///< Such as "a colon is missing".
};

/// Pulls the parts of JSON from padded text, and throws JsonSyntaxError where there are none.
/// Beyond RFC 8259 it takes NaN and Infinity, and control characters in strings.
class JsonCursor {
 public:
  static constexpr int kDeepestNesting = 90;

  struct String {
    std::string_view raw;  ///< Between the quotes.
    bool has_escapes;
  };

  explicit JsonCursor(std::string_view text) : next_(text.data()), end_(next_ + text.size()) {}

  /// Skips white space. 0 at the end.
  [[gnu::always_inline]] char Peek() {
    if (next_ < end_ && *next_ > ' ') [[likely]] {
      return *next_;
    }
    for (; next_ < end_; ++next_) {
      const char letter = *next_;
      if (letter != ' ' && letter != '\n' && letter != '\r' && letter != '\t') {
        return letter;
      }
    }
    return 0;
  }

  bool Take(char letter) {
    if (Peek() != letter) return false;
    ++next_;
    return true;
  }

  /// Takes padded `letters` if they come next, with no white space before them.
  [[gnu::always_inline]] bool TakeExactly(std::string_view letters) {
    if (letters.size() > static_cast<size_t>(end_ - next_)) return false;
    size_t at = 0;
    for (; at + 8 < letters.size(); at += 8) {
      if (Load<uint64_t>(next_ + at) != Load<uint64_t>(&letters[at])) return false;
    }
    const uint64_t differences = Load<uint64_t>(next_ + at) ^ Load<uint64_t>(&letters[at]);
    if (differences << 8 * (at + 8 - letters.size()) != 0) return false;
    next_ += letters.size();
    return true;
  }

  void TakeColon() {
    if (!Take(':')) Fail("a colon is missing");
  }

  /// After a member or an element: whether a comma follows rather than `closing`. Takes either.
  [[gnu::always_inline]] bool TakeCommaOr(char closing) {
    if (Take(',')) return true;
    if (!Take(closing)) Fail("a comma or a closing bracket is missing");
    return false;
  }

  [[gnu::always_inline]] String TakeString() {
    if (!Take('"')) Fail("a string in double quotes is missing");
    const char* begin = next_;
    for (bool has_escapes = false;; has_escapes = true) {
      SkipUntil([](Bytes bytes) { return (bytes == '"') | (bytes == '\\'); });
      if (next_ == end_) Fail("a string is not closed");
      if (*next_ == '"') return {{begin, next_++}, has_escapes};
      next_ = AfterEscape(next_, end_);
    }
  }

  /// What should be a number, true, false or null. CheckToken makes sure.
  [[gnu::always_inline]] std::string_view TakeToken() {
    const char* begin = next_;
    SkipUntil([](Bytes bytes) {
      return (bytes == ',') | (bytes == '}') | (bytes == ']') | (bytes <= ' ');
    });
    if (next_ == begin) Fail("a value is missing");
    return {begin, next_};
  }

  static void CheckToken(std::string_view token);

  /// Checks the next value and returns its text. `depth` counts the brackets that are open.
  std::string_view SkipValue(int depth = 0);

  void ExpectEnd() {
    if (Peek() != 0 || next_ != end_) Fail("more text follows the value");
  }

  /// Writes at most raw.size() bytes and returns their end. Half a surrogate pair becomes U+FFFD.
  static char* Unescape(std::string_view raw, char* out);

  const char* position() const { return next_; }
  [[noreturn]] void Fail(const char* problem) const { FailAt(next_, end_, problem); }

 private:
  using Bytes = uint8_t __attribute__((vector_size(16)));

  /// A bit for each byte that a comparison has set.
  template <class Flags>
  static uint32_t BitsOf(Flags flags) {
#ifdef __SSE2__
    return _mm_movemask_epi8(std::bit_cast<__m128i>(flags));
#else
    uint32_t bits = 0;
    for (size_t i = 0; i < sizeof(flags); ++i) bits |= (flags[i] & 1u) << i;
    return bits;
#endif
  }

  template <class Stops>
  void SkipUntil(Stops stops) {
    for (; next_ < end_; next_ += sizeof(Bytes)) {
      if (const uint32_t found = BitsOf(stops(Load<Bytes>(next_))); found != 0) {
        next_ += std::countr_zero<uint32_t>(found);
        if (next_ < end_) return;
      }
    }
    next_ = end_;
  }

  // These are static so that a cursor's address need not be taken.
  static const char* AfterEscape(const char* next, const char* end);
  [[noreturn]] static void FailAt(const char* next, const char* end, const char* problem);

  const char* next_;
  const char* end_;
};

}  // namespace riffle
