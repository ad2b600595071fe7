#pragma once

#include <string_view>

#include "base/bytes.h"

// Text is counted in code points. In invalid UTF-8, a stray continuation byte belongs to the
// character before it.

namespace riffle {

inline bool IsContinuation(char byte) { return (byte & 0xC0) == 0x80; }

inline bool IsAscii(std::string_view text) {
  uint64_t bits = 0;
  if (text.size() < sizeof(bits)) {
    for (const char byte : text) bits |= byte;
  } else {
    bits = Load<uint64_t>(text.data() + text.size() - sizeof(bits));
    for (size_t i = 0; i + sizeof(bits) < text.size(); i += sizeof(bits)) {
      bits |= Load<uint64_t>(&text[i]);
    }
  }
  return (bits & 0x8080808080808080) == 0;
}

inline int64_t CountCharacters(std::string_view text) {
  return std::ssize(text) - (IsAscii(text) ? 0 : std::ranges::count_if(text, IsContinuation));
}

/// Where the character `count` after the one at `offset` begins, or else the end.
inline size_t SkipCharacters(std::string_view text, size_t offset, int64_t count) {
  for (; count > 0 && offset < text.size(); --count) {
    ++offset;
    while (offset < text.size() && IsContinuation(text[offset])) ++offset;
  }
  return offset;
}

/// These remove a character from text that is not empty.
inline std::string_view PopFirst(std::string_view& text) {
  const std::string_view first = text.substr(0, SkipCharacters(text, 0, 1));
  text.remove_prefix(first.size());
  return first;
}

inline std::string_view PopLast(std::string_view& text) {
  size_t begin = text.size() - 1;
  while (begin > 0 && IsContinuation(text[begin])) --begin;
  const std::string_view last = text.substr(begin);
  text.remove_suffix(last.size());
  return last;
}

/// Of the first character; -1 if it is invalid.
int32_t CodePointOf(std::string_view text);

void AppendCodePoint(int32_t code, ByteWriter& out);

/// By Unicode's full mappings, in which "ß" becomes "SS". `capitalise` is initcap.
void AppendUpper(std::string_view text, ByteWriter& out);
void AppendLower(std::string_view text, ByteWriter& out, bool capitalise = false);

/// With U+FFFD for what is invalid.
void AppendValid(std::string_view text, ByteWriter& out);

/// As string_view::find, but faster. `text` must be padded, as a column's is.
size_t FindText(std::string_view text, std::string_view sought, size_t from = 0);

/// Fails if one value would be longer than Spark's and Parquet's can be.
void CheckTextSize(int64_t bytes);

}  // namespace riffle
