#include "expr/scalar/utf8.h"

#include <array>
#include <bit>
#include <span>

#include <utf8proc.h>
#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include "base/error.h"

namespace riffle {
namespace {

constexpr int32_t kDottedCapitalI = 0x130;
constexpr int32_t kCapitalSigma = 0x3A3;
constexpr int32_t kFinalSigma = 0x3C2;
constexpr int32_t kReplacement = 0xFFFD;

void AppendAscii(std::string_view text, char first, char shift, ByteWriter& out) {
  out.Commit(std::ranges::transform(text, out.Reserve(text.size()), [=](char letter) {
               return static_cast<char>(static_cast<uint8_t>(letter - first) < 26 ? letter + shift
                                                                                  : letter);
             }).out);
}

/// Removes the ASCII characters at the start.
std::string_view PopAscii(std::string_view& text) {
  size_t count = 0;
  while (count + 8 <= text.size() && IsAscii(text.substr(count, 8))) count += 8;
  while (count < text.size() && (text[count] & 0x80) == 0) ++count;
  if (count > 0 && count < text.size() && IsContinuation(text[count])) --count;
  return std::exchange(text, text.substr(count)).substr(0, count);
}

/// A small letter whose capital is several letters also folds to several.
void AppendCapital(int32_t code, bool as_title, ByteWriter& out) {
  std::array<int32_t, 4> folded{};
  const auto count =
      utf8proc_category(code) == UTF8PROC_CATEGORY_LU
          ? 1
          : utf8proc_decompose_char(code, folded.data(), folded.size(), UTF8PROC_CASEFOLD, nullptr);
  if (count <= 1) {
    return AppendCodePoint(as_title ? utf8proc_totitle(code) : utf8proc_toupper(code), out);
  }
  for (int i = 0; i < count; ++i) {
    AppendCodePoint(as_title && i > 0 ? folded[i] : utf8proc_toupper(folded[i]), out);
  }
}

bool IsCased(int32_t code) {
  return code > 0 && (utf8proc_islower(code) != 0 || utf8proc_isupper(code) != 0);
}

}  // namespace

int32_t CodePointOf(std::string_view text) {
  int32_t code = -1;
  utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
  return code;
}

void AppendCodePoint(int32_t code, ByteWriter& out) {
  char* place = out.Reserve(4);
  out.Commit(place + utf8proc_encode_char(code < 0 ? kReplacement : code,
                                          reinterpret_cast<uint8_t*>(place)));
}

void AppendUpper(std::string_view text, ByteWriter& out) {
  while (!text.empty()) {
    AppendAscii(PopAscii(text), 'a', 'A' - 'a', out);
    if (text.empty()) break;
    const int32_t code = CodePointOf(PopFirst(text));
    AppendCapital(code < 0 ? kReplacement : code, /*as_title=*/false, out);
  }
}

void AppendLower(std::string_view text, ByteWriter& out, bool capitalise) {
  for (int32_t before = ' '; !text.empty();) {
    if (const std::string_view ascii = capitalise ? "" : PopAscii(text); !ascii.empty()) {
      AppendAscii(ascii, 'A', 'a' - 'A', out);
      before = static_cast<uint8_t>(ascii.back());
      continue;
    }
    const int32_t code = CodePointOf(PopFirst(text));
    if (code < 0) {
      AppendCodePoint(code, out);
    } else if (capitalise && before == ' ') {
      AppendCapital(code, /*as_title=*/true, out);
    } else if (code == kDottedCapitalI) {
      out.Append("i\u0307");
    } else {
      const bool is_final = code == kCapitalSigma && IsCased(before) && !IsCased(CodePointOf(text));
      AppendCodePoint(is_final ? kFinalSigma : utf8proc_tolower(code), out);
    }
    before = code;
  }
}

void AppendValid(std::string_view text, ByteWriter& out) {
  while (!text.empty()) {
    const int32_t code = CodePointOf(text);
    const size_t before = out.size();
    AppendCodePoint(code, out);
    text.remove_prefix(code >= 0                 ? out.size() - before
                       : IsContinuation(text[0]) ? 1
                                                 : SkipCharacters(text, 0, 1));
  }
}

size_t FindText(std::string_view text, std::string_view sought, size_t from) {
  // The library's search stays linear however often a long prefix matches.
  constexpr size_t kLongestFiltered = 64;
  if (sought.empty() || from + sought.size() > text.size()) return text.find(sought, from);
#if defined(__SSE2__)
  if (sought.size() <= kLongestFiltered) {
    // Finds the places where three of the bytes match. Most texts then take one step, not a loop
    // whose end the processor cannot foresee.
    constexpr size_t kStep = 64;
    const size_t last_start = text.size() - sought.size();
    for (size_t block = from; block <= last_start; block += kStep) {
      uint64_t places = 0;
      const size_t bytes = text.size() <= kStep / 2 ? kStep / 2 : kStep;
      for (size_t part = 0; part < bytes; part += sizeof(__m128i)) {
        const auto matches = [&](size_t i) {
          return _mm_cmpeq_epi8(Load<__m128i>(text.data() + block + part + i),
                                _mm_set1_epi8(sought[i]));
        };
        const __m128i all = matches(0) & matches(sought.size() / 2) & matches(sought.size() - 1);
        places |= static_cast<uint64_t>(_mm_movemask_epi8(all)) << part;
      }
      places &= ~uint64_t{0} >> (kStep - 1 - std::min(last_start - block, kStep - 1));
      for (; places != 0; places &= places - 1) {
        const size_t start = block + std::countr_zero(places);
        if (sought.size() <= 3 || text.substr(start, sought.size()) == sought) return start;
      }
    }
    return std::string_view::npos;
  }
#endif
  const void* found = memmem(text.data() + from, text.size() - from, sought.data(), sought.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

void CheckTextSize(int64_t bytes) {
  if (bytes > INT32_MAX) Fail("a string would have {} bytes; the limit is 2GB", bytes);
}

}  // namespace riffle
