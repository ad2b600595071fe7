#include "expr/scalar/numeral.h"

#include <charconv>
#include <cmath>

#include <fmt/format.h>

namespace riffle {

Numeral::Numeral(double value) : is_negative_(std::signbit(value)) {
  std::array<char, 32> text{};
  std::to_chars(text.begin(), text.end(), std::abs(value), std::chars_format::scientific);
  const char* mark = std::ranges::find(text, 'e');
  std::remove_copy(text.cbegin(), mark, std::back_inserter(digits_), '.');
  point_ = std::stoi(mark + 1) + 1;
  Trim();
}

Numeral::Numeral(Int128 digits, int scale)
    : is_negative_(digits < 0),
      digits_(fmt::to_string(digits < 0 ? -digits : digits)),
      point_(static_cast<int>(digits_.size()) - scale) {
  Trim();
}

void Numeral::Round(int places, Rounding rounding) {
  const int kept = point_ + places;
  if (kept >= std::ssize(digits_)) return;
  const bool is_tie = DigitAt(kept) == '5' && kept + 1 == std::ssize(digits_);
  const bool stays_even = is_tie && rounding == Rounding::kHalfEven && DigitAt(kept - 1) % 2 == 0;
  const bool goes_up = DigitAt(kept) >= '5' && !stays_even;
  digits_.resize(std::max(kept, 0));
  if (goes_up) {
    digits_.erase(digits_.find_last_not_of('9') + 1);
    if (digits_.empty()) {
      digits_ = "0";
      ++point_;
    }
    ++digits_.back();
  }
  Trim();
}

std::string Numeral::Whole(int least, int group) const {
  std::string text;
  for (int left = std::max(digits_.empty() ? 0 : point_, least); left > 0; --left) {
    if (group > 0 && left % group == 0 && !text.empty()) text += ',';
    text += DigitAt(point_ - left);
  }
  return text;
}

std::string Numeral::Fraction(int least) const {
  std::string text;
  for (int i = 0; i < std::max(least, places()); ++i) text += DigitAt(point_ + i);
  return text.empty() ? text : "." + text;
}

char Numeral::DigitAt(int index) const {
  return index >= 0 && index < std::ssize(digits_) ? digits_[index] : '0';
}

void Numeral::Trim() {
  digits_.erase(digits_.find_last_not_of('0') + 1);
  if (digits_.empty()) point_ = 0;
}

}  // namespace riffle
