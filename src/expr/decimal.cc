#include "expr/decimal.h"

#include <bit>
#include <charconv>
#include <cmath>

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <boost/multiprecision/cpp_int.hpp>
#include <fast_float/fast_float.h>
#include <fmt/format.h>

namespace riffle {
namespace {

// Not Arrow's Decimal256, whose division is wrong for some numbers just below a power of two.
using Wide = boost::multiprecision::int256_t;

/// value * 10^shift, which has at most 76 digits.
Wide Widened(Int128 value, int shift = 0) {
  const int first = std::min(shift, kMostDigits);
  return Wide(value) * PowerOfTen(first) * PowerOfTen(shift - first);
}

/// Whether a quotient that was cut toward zero must move away from it. `against_half` compares
/// the remainder, which is not 0, with half of the divisor.
bool RoundsAway(Rounding rounding, bool is_negative, bool is_odd, int against_half) {
  switch (rounding) {
    case Rounding::kHalfUp:
      return against_half >= 0;
    case Rounding::kHalfEven:
      return against_half > 0 || (against_half == 0 && is_odd);
    case Rounding::kFloor:
      return is_negative;
    case Rounding::kCeiling:
      return !is_negative;
    default:
      return false;
  }
}

template <class Integer>
Integer Divide(const Integer& dividend, const Integer& divisor, Rounding rounding) {
  const Integer zero(0);
  const auto magnitude = [&](const Integer& value) { return value < zero ? -value : value; };
  Integer quotient = dividend / divisor;
  const Integer remainder = magnitude(dividend - quotient * divisor);
  if (remainder == zero) return quotient;
  const Integer rest = magnitude(divisor) - remainder;
  const bool is_negative = (dividend < zero) != (divisor < zero);
  const bool is_odd = quotient % 2 != 0;
  if (!RoundsAway(rounding, is_negative, is_odd, (remainder > rest) - (remainder < rest))) {
    return quotient;
  }
  return quotient + Integer(is_negative ? -1 : 1);
}

std::optional<Int128> IfFits(Int128 value) {
  return FitsDigits(value, kMostDigits) ? std::optional(value) : std::nullopt;
}

std::optional<Int128> IfFits(const Wide& value) {
  return abs(value) < PowerOfTen(kMostDigits) ? std::optional(static_cast<Int128>(value))
                                              : std::nullopt;
}

std::optional<Int128> ShiftRight(const Wide& value, int digits) {
  return IfFits(Divide(value, Widened(1, digits), Rounding::kHalfUp));
}

}  // namespace

Digits DigitsOf(const arrow::DataType& type) {
  constexpr std::array kByWidth = {3, 5, 10, 20};
  const arrow::DataType& storage = StorageOf(type);
  if (arrow::is_integer(storage.id())) {
    return {kByWidth[std::countr_zero<unsigned>(storage.byte_width())], 0};
  }
  const auto& decimal = static_cast<const arrow::DecimalType&>(storage);
  return {decimal.precision(), decimal.scale()};
}

TypePtr BoundedDecimal(int precision, int scale) {
  return arrow::decimal128(std::min(precision, kMostDigits), std::min(scale, kMostDigits));
}

TypePtr AdjustedDecimal(int precision, int scale) {
  constexpr int kLeastScale = 6;
  if (precision <= kMostDigits) return arrow::decimal128(precision, scale);
  return arrow::decimal128(
      kMostDigits, std::max(kMostDigits - (precision - scale), std::min(scale, kLeastScale)));
}

Int128 DivideRounded(Int128 dividend, Int128 divisor, Rounding rounding) {
  constexpr int kDigitsInWord = 18;
  if (FitsDigits(dividend, kDigitsInWord) && FitsDigits(divisor, kDigitsInWord)) {
    return Divide<int64_t>(dividend, divisor, rounding);
  }
  return Divide(dividend, divisor, rounding);
}

std::optional<Int128> ShiftDigits(Int128 value, int shift, Rounding rounding) {
  if (value == 0) return 0;
  if (shift > kMostDigits) return std::nullopt;
  if (shift >= 0) {
    if (!FitsDigits(value, kMostDigits - shift)) return std::nullopt;
    return value * PowerOfTen(shift);
  }
  if (shift >= -kMostDigits) return DivideRounded(value, PowerOfTen(-shift), rounding);
  return DivideRounded(value < 0 ? -1 : 1, 10, rounding);
}

std::optional<Int128> DivideShifted(Int128 dividend, Int128 divisor, int shift, Rounding rounding) {
  if (divisor == 0) return std::nullopt;
  if (const std::optional<Int128> shifted = ShiftDigits(dividend, shift)) {
    return DivideRounded(*shifted, divisor, rounding);
  }
  // Past 76 digits, no divisor brings the quotient back to 38.
  const int room = 2 * kMostDigits - shift;
  if (room <= 0 || (room < kMostDigits && !FitsDigits(dividend, room))) return std::nullopt;
  return IfFits(Divide(Widened(dividend, shift), Widened(divisor), rounding));
}

std::optional<Int128> MultiplyShifted(Int128 a, Int128 b, int dropped) {
  Int128 product = 0;
  if (dropped <= kMostDigits && !__builtin_mul_overflow(a, b, &product)) {
    return IfFits(dropped == 0 ? product : DivideRounded(product, PowerOfTen(dropped)));
  }
  return ShiftRight(Widened(a) * Widened(b), dropped);
}

std::optional<Int128> AddAtScale(Scaled a, Scaled b, int scale) {
  const int common = std::max(a.scale, b.scale);
  const std::optional<Int128> x = ShiftDigits(a.digits, common - a.scale);
  const std::optional<Int128> y = ShiftDigits(b.digits, common - b.scale);
  Int128 sum = 0;
  if (x && y && !__builtin_add_overflow(*x, *y, &sum)) return ShiftDigits(sum, scale - common);
  return ShiftRight(Widened(a.digits, common - a.scale) + Widened(b.digits, common - b.scale),
                    common - scale);
}

std::optional<Int128> Remainder(Scaled dividend, Scaled divisor) {
  if (divisor.digits == 0) return std::nullopt;
  const int common = std::max(dividend.scale, divisor.scale);
  const std::optional<Int128> y = ShiftDigits(divisor.digits, common - divisor.scale);
  if (!y) return dividend.digits;
  if (const auto x = ShiftDigits(dividend.digits, common - dividend.scale)) return *x % *y;
  return IfFits(Widened(dividend.digits, common - dividend.scale) % *y);
}

double DecimalToDouble(Int128 value, int scale) {
  // Up to these sizes both numbers are exact as doubles, so the division rounds correctly.
  if (scale >= 0 && scale <= 22 && FitsDigits(value, 15)) {
    return static_cast<double>(static_cast<int64_t>(value)) /
           static_cast<double>(PowerOfTen(scale));
  }
  std::array<char, 64> text{};
  double result = 0;
  fast_float::from_chars(text.data(), fmt::format_to(text.data(), "{}e{}", value, -scale), result);
  return result;
}

std::optional<Int128> ParseDecimal(std::string_view text, int scale, Rounding rounding) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  size_t end = 0;
  size_t point = std::string_view::npos;
  for (; end < text.size(); ++end) {
    if (text[end] == '.' && point == std::string_view::npos) {
      point = end;
    } else if (text[end] < '0' || text[end] > '9') {
      break;
    }
  }
  if (end == (point == std::string_view::npos ? 0 : 1)) return std::nullopt;
  int32_t exponent = 0;
  if (end < text.size()) {
    if (text[end] != 'e' && text[end] != 'E') return std::nullopt;
    std::string_view rest = text.substr(end + 1);
    if (rest.starts_with('+') && !rest.starts_with("+-")) rest.remove_prefix(1);
    const auto [stop, error] = std::from_chars(rest.begin(), rest.end(), exponent);
    if (error != std::errc() || stop != rest.end()) return std::nullopt;
  }

  int64_t to_keep = static_cast<int64_t>(std::min(point, end)) + exponent + scale;
  Int128 value = 0;
  int dropped = 0;  // In hundredths of the last digit; odd if anything follows the first.
  for (const char letter : text.substr(0, end)) {
    if (letter == '.') continue;
    if (to_keep > 0) {
      if (value >= PowerOfTen(kMostDigits - 1)) return std::nullopt;
      value = value * 10 + (letter - '0');
    } else {
      dropped |= to_keep == 0 ? (letter - '0') * 10 : letter != '0';
    }
    --to_keep;
  }
  if (dropped != 0) {
    value += RoundsAway(rounding, is_negative, (value & 1) != 0, dropped - 50) ? 1 : 0;
  }
  return ShiftDigits(is_negative ? -value : value, std::clamp<int64_t>(to_keep, 0, 99));
}

std::optional<Int128> DoubleToDecimal(double value, int scale, Rounding rounding) {
  std::array<char, 32> text{};
  return ParseDecimal(
      {text.data(),
       std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr},
      scale, rounding);
}

Range<Int128> RangeOfType(const arrow::DataType& type) {
  if (arrow::is_decimal(type.id())) {
    const Int128 most = PowerOfTen(DigitsOf(type).precision) - 1;
    return {-most, most};
  }
  const Int128 count = Int128{1} << (8 * type.byte_width());
  if (arrow::is_unsigned_integer(type.id())) return {0, count - 1};
  return {-count / 2, count / 2 - 1};
}

}  // namespace riffle
