#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

namespace riffle {

/// Reads short text from left to right. What does not match is left unread.
class TextCursor {
 public:
  explicit TextCursor(std::string_view text) : rest_(text) {}

  bool Accept(char letter) { return rest_.starts_with(letter) && Skip(1); }
  bool Accept(std::string_view word) { return rest_.starts_with(word) && Skip(word.size()); }

  bool AcceptInAnyCase(std::string_view word) {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
    return std::ranges::equal(rest_.substr(0, word.size()), word, {}, lower, lower) &&
           Skip(word.size());
  }

  /// Reads a sign, if there is one, and gives -1 or 1.
  int Sign() {
    if (Accept('-')) return -1;
    Accept('+');
    return 1;
  }

  size_t CountDigits() const {
    size_t count = 0;
    while (count < rest_.size() && rest_[count] >= '0' && rest_[count] <= '9') ++count;
    return count;
  }

  /// Reads as many digits as there are, up to `most`, which is at most 18.
  std::optional<int64_t> Number(size_t least, size_t most) {
    const size_t count = std::min(CountDigits(), most);
    if (count < least) return std::nullopt;
    int64_t value = 0;
    for (const char digit : Take(count)) value = value * 10 + (digit - '0');
    return value;
  }

  /// Reads up to `most` digits as a fraction of a second, cut to microseconds.
  int64_t Micros(size_t most) {
    const std::string_view digits = Take(std::min(CountDigits(), most));
    int64_t value = 0;
    for (size_t i = 0; i < 6; ++i) value = value * 10 + (i < digits.size() ? digits[i] - '0' : 0);
    return value;
  }

  /// Reads the longest run of these letters.
  std::string_view TakeAny(std::string_view letters) {
    return Take(std::min(rest_.find_first_not_of(letters), rest_.size()));
  }

  std::string_view Take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    Skip(taken.size());
    return taken;
  }

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }

 private:
  bool Skip(size_t count) {
    rest_.remove_prefix(count);
    return true;
  }

  std::string_view rest_;
};

}  // namespace riffle
