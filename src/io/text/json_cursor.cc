#include "io/text/json_cursor.h"

#include <charconv>

namespace riffle {
namespace {

constexpr std::string_view kEscapeNames = "\"\\/bfnrt";
constexpr std::string_view kEscapedLetters = "\"\\/\b\f\n\r\t";

/// The number in \uXXXX at the start of the text, or -1.
int CodeUnitAt(std::string_view text) {
  uint16_t unit = 0;
  const bool is_valid = text.size() >= 6 && text.starts_with("\\u") &&
                        std::from_chars(&text[2], &text[2] + 4, unit, 16).ptr == &text[2] + 4;
  return is_valid ? unit : -1;
}

char* AppendUtf8(uint32_t code, char* out) {
  const int followers = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  *out++ = static_cast<char>((followers == 0 ? 0 : 0xFF80 >> followers) | code >> 6 * followers);
  for (int i = followers; i-- > 0;) *out++ = static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
  return out;
}

bool IsNumber(std::string_view text) {
  const auto skip_one_of = [&](std::string_view letters) {
    const bool is_there = !text.empty() && letters.contains(text[0]);
    text.remove_prefix(is_there ? 1 : 0);
    return is_there;
  };
  const auto skip_digits = [&] {
    const size_t before = text.size();
    while (!text.empty() && text[0] >= '0' && text[0] <= '9') text.remove_prefix(1);
    return text.size() < before;
  };
  skip_one_of("-");
  if (text == "Infinity") return true;
  if (!skip_one_of("0") && !skip_digits()) return false;
  if (skip_one_of(".") && !skip_digits()) return false;
  if (skip_one_of("eE")) {
    skip_one_of("+-");
    if (!skip_digits()) return false;
  }
  return text.empty();
}

}  // namespace

void JsonCursor::FailAt(const char* next, const char* end, const char* problem) {
  throw JsonSyntaxError{next, next == end ? "it ends too early" : problem};
}

const char* JsonCursor::AfterEscape(const char* next, const char* end) {
  const std::string_view rest(next, end);
  if (CodeUnitAt(rest) < 0 && (rest.size() < 2 || !kEscapeNames.contains(rest[1]))) {
    FailAt(next, end, "a backslash starts no known escape");
  }
  return next + 2;
}

void JsonCursor::CheckToken(std::string_view token) {
  if (IsNumber(token) || token == "true" || token == "false" || token == "null" || token == "NaN") {
    return;
  }
  throw JsonSyntaxError{token.data(), "a value is not a string, a number, true, false or null"};
}

std::string_view JsonCursor::SkipValue(int depth) {
  const char first = Peek();
  const char* begin = next_;
  if (first == '"') {
    TakeString();
  } else if (first != '{' && first != '[') {
    CheckToken(TakeToken());
  } else {
    if (depth >= kDeepestNesting) Fail("it is nested more than 90 levels deep");
    const char closing = first == '{' ? '}' : ']';
    ++next_;
    for (bool has_more = !Take(closing); has_more; has_more = TakeCommaOr(closing)) {
      if (first == '{') {
        TakeString();
        TakeColon();
      }
      SkipValue(depth + 1);
    }
  }
  return {begin, next_};
}

char* JsonCursor::Unescape(std::string_view raw, char* out) {
  while (!raw.empty()) {
    const int unit = CodeUnitAt(raw);
    if (raw[0] != '\\') {
      *out++ = raw[0];
      raw.remove_prefix(1);
    } else if (unit < 0) {
      *out++ = kEscapedLetters[kEscapeNames.find(raw[1])];
      raw.remove_prefix(2);
    } else if (const int low = CodeUnitAt(raw.substr(6)); unit >> 10 == 0x36 && low >> 10 == 0x37) {
      out = AppendUtf8(0x10000 + ((unit & 0x3FF) << 10 | (low & 0x3FF)), out);
      raw.remove_prefix(12);
    } else {
      out = AppendUtf8(unit >> 11 == 0x1B ? 0xFFFD : unit, out);
      raw.remove_prefix(6);
    }
  }
  return out;
}

}  // namespace riffle
