#pragma once

#include <array>
#include <optional>

#include "base/simd.h"
#include "columns/batch.h"

// A decimal is held as its digits, a whole number; the type says where the point is.

namespace riffle {

using Int128 = __int128_t;

constexpr int kMostDigits = 38;

struct Digits {
  int whole() const { return precision - scale; }

  int precision;
  int scale;
};

/// Of a decimal type, or of the one that Spark takes an integer type for.
Digits DigitsOf(const arrow::DataType& type);

/// Cuts precision and scale to 38, as Spark does for the results of aggregates.
TypePtr BoundedDecimal(int precision, int scale);

/// Past 38 digits, gives up the fraction's down to six, as Spark does in arithmetic.
TypePtr AdjustedDecimal(int precision, int scale);

/// For 0 to 38.
inline Int128 PowerOfTen(int exponent) {
  static constexpr auto kPowers = [] {
    std::array<Int128, kMostDigits + 1> powers{1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
  }();
  return kPowers[exponent];
}

inline bool FitsDigits(Int128 value, int precision) {
  return value < PowerOfTen(precision) && value > -PowerOfTen(precision);
}

/// 1 for 0.
inline int CountDigits(Int128 value) {
  int count = 1;
  while (count < kMostDigits && !FitsDigits(value, count)) ++count;
  return count;
}

enum class Rounding { kHalfUp, kHalfEven, kTowardZero, kFloor, kCeiling };

/// The divisor is not 0.
Int128 DivideRounded(Int128 dividend, Int128 divisor, Rounding rounding = Rounding::kHalfUp);

/// value * 10^shift, for a shift of either sign. None if that has more than 38 digits.
std::optional<Int128> ShiftDigits(Int128 value, int shift, Rounding rounding = Rounding::kHalfUp);

/// dividend * 10^shift / divisor, for a shift of 0 or more. None if the divisor is 0, or if the
/// result has more than 38 digits.
std::optional<Int128> DivideShifted(Int128 dividend, Int128 divisor, int shift,
                                    Rounding rounding = Rounding::kHalfUp);

/// a * b, less its last `dropped` digits, rounded half up. None past 38 digits.
std::optional<Int128> MultiplyShifted(Int128 a, Int128 b, int dropped);

struct Scaled {
  Int128 digits;
  int scale;
};

/// The sum at a scale no greater than the greater of theirs. None past 38 digits.
std::optional<Int128> AddAtScale(Scaled a, Scaled b, int scale);

/// At the greater of their scales, with the dividend's sign. None if the divisor is 0.
std::optional<Int128> Remainder(Scaled dividend, Scaled divisor);

/// The nearest double.
double DecimalToDouble(Int128 value, int scale);

/// A number such as -1.5e3 at the given scale. None if it is no number, or past 38 digits.
std::optional<Int128> ParseDecimal(std::string_view text, int scale,
                                   Rounding rounding = Rounding::kHalfUp);

/// As Java does it: by the shortest digits that give the double.
std::optional<Int128> DoubleToDecimal(double value, int scale,
                                      Rounding rounding = Rounding::kHalfUp);

/// What a type that is held as a whole number can hold; a decimal has at most 38 digits.
Range<Int128> RangeOfType(const arrow::DataType& type);

inline std::optional<Int128> Within(const Range<Int128>& range, std::optional<Int128> value) {
  return value && *value >= range.min && *value <= range.max ? value : std::nullopt;
}

/// A signed value of any width up to 16 bytes.
inline Int128 IntegerAt(const Column& column, int64_t row) {
  const char* place = column.values.data() + row * column.width;
  if (column.width == 8) return Load<int64_t>(place);
  if (column.width == 16) return Load<Int128>(place);
  if (column.width == 4) return Load<int32_t>(place);
  return column.width == 2 ? Load<int16_t>(place) : Load<int8_t>(place);
}

inline void SetInteger(Column& column, int64_t row, Int128 value) {
  char* place = column.values.data() + row * column.width;
  if (column.width == 8) {
    Store(place, static_cast<int64_t>(value));
  } else if (column.width == 16) {
    Store(place, value);
  } else if (column.width == 4) {
    Store(place, static_cast<int32_t>(value));
  } else {
    std::memcpy(place, &value, column.width);
  }
}

}  // namespace riffle
