#pragma once

#include <string>

#include "expr/decimal.h"

namespace riffle {

/// A finite number of any size in decimal digits, for formatting.
class Numeral {
 public:
  /// By its shortest digits.
  explicit Numeral(double value);
  Numeral(Int128 digits, int scale);

  bool is_negative() const { return is_negative_; }

  /// The power of ten of the first digit; 0 for 0.
  int exponent() const { return digits_.empty() ? 0 : point_ - 1; }
  int places() const { return std::max(static_cast<int>(digits_.size()) - point_, 0); }

  void MultiplyByPowerOfTen(int exponent) { point_ += exponent; }

  /// Half up or half even.
  void Round(int places, Rounding rounding);

  /// The digits before the point, at least `least`, with a comma between groups of `group`, if any.
  std::string Whole(int least, int group) const;

  /// The point and at least `least` digits after it; empty if there are none.
  std::string Fraction(int least) const;

 private:
  char DigitAt(int index) const;
  void Trim();

  bool is_negative_;
  std::string digits_;  // Without zeros at the ends.
  int point_;           // How many of them precede it.
};

}  // namespace riffle
