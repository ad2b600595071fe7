#include "columns/scalar_text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <string_view>

#include "base/buffer.h"
#include "columns/civil_time.h"

namespace riffle {
namespace {

constexpr uint64_t kZeros = 0x3030303030303030;
constexpr uint32_t kHundredMillion = 100'000'000;

/// The eight digits of a value below 1e8 as bytes from 0 to 9, the first lowest.
uint64_t DigitsOf(uint64_t value) {
  const uint64_t fours = value / 10000 | value % 10000 << 32;
  const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
  const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
  return tens | (twos - 10 * tens) << 8;
}

char* SpellShort(uint32_t value, char* out) {
  const uint64_t digits = DigitsOf(value);
  const int zeros = std::countr_zero(digits | uint64_t{1} << 56) / 8;
  return Store(out, (digits | kZeros) >> 8 * zeros) - zeros;
}

/// Eight digits without the zeros at their end.
char* SpellDecimals(uint32_t value, char* out) {
  const uint64_t digits = DigitsOf(value);
  return Store(out, digits | kZeros) - std::countl_zero(digits) / 8;
}

/// Writes the last six of eight digits as three pairs with `between` between them.
char* SpellPairs(uint64_t digits, uint64_t between, char* out) {
  digits |= kZeros;
  return Store(out, (digits >> 16 & 0xFFFF) | between << 16 | (digits >> 32 & 0xFFFF) << 24 |
                        between << 40 | (digits & 0xFFFF000000000000));
}

char* Copy(std::string_view text, char* out) { return std::ranges::copy(text, out).out; }

template <class Float>
char* SpellAnyFloat(Float value, char* out) {
  if (std::isnan(value)) return Copy("NaN", out);
  if (std::isinf(value)) return Copy(value < 0 ? "-Infinity" : "Infinity", out);
  const bool plain = value == 0 || (std::abs(value) >= Float(1e-3) && std::abs(value) < Float(1e7));
  char* end = std::to_chars(out, out + kLongestScalar, value,
                            plain ? std::chars_format::fixed : std::chars_format::scientific)
                  .ptr;
  char* digits_end = plain ? end : std::find(out, end, 'e');
  int exponent = 0;
  if (!plain) std::from_chars(digits_end + (digits_end[1] == '+' ? 2 : 1), end, exponent);
  end = std::find(out, digits_end, '.') == digits_end ? Copy(".0", digits_end) : digits_end;
  return plain ? end : SpellInteger(exponent, Copy("E", end));
}

}  // namespace

char* SpellUnsigned(uint64_t value, char* out) {
  if (value < kHundredMillion) return SpellShort(value, out);
  return Store(SpellUnsigned(value / kHundredMillion, out),
               DigitsOf(value % kHundredMillion) | kZeros);
}

char* SpellInteger(int64_t value, char* out) {
  *out = '-';
  return SpellUnsigned(value < 0 ? -static_cast<uint64_t>(value) : value, out + (value < 0));
}

char* SpellFloat(float value, char* out) { return SpellAnyFloat(value, out); }

char* SpellFloat(double value, char* out) {
  // No two numbers of up to 15 digits share a double, so one that reads back is the shortest.
  const double magnitude = std::abs(value);
  if (!(magnitude >= 1e-3 && magnitude < 1e7)) return SpellAnyFloat(value, out);
  const auto scaled =
      static_cast<int64_t>(magnitude * kHundredMillion + 0.5);  // NOLINT(*-roundings)
  if (static_cast<double>(scaled) / kHundredMillion != magnitude) return SpellAnyFloat(value, out);
  *out = '-';
  out = SpellShort(scaled / kHundredMillion, out + (value < 0));
  *out = '.';
  return std::max(SpellDecimals(scaled % kHundredMillion, out + 1), out + 2);
}

char* SpellDecimal(int64_t value, int scale, char* out) {
  *out = '-';
  out += value < 0;
  char* end = SpellUnsigned(value < 0 ? -static_cast<uint64_t>(value) : value, out);
  if (scale == 0) return end;
  if (const int64_t zeros = scale + 1 - (end - out); zeros > 0) {
    std::copy_backward(out, end, end + zeros);
    std::fill_n(out, zeros, '0');
    end += zeros;
  }
  std::memmove(end - scale + 1, end - scale, 24);
  end[-scale] = '.';
  return end + 1;
}

char* SpellDate(int64_t days, char* out) {
  const CivilDate date = CivilFromDays(days);
  uint64_t year = date.year;
  if (year > 9999) {
    year = std::abs(date.year);
    *out++ = date.year < 0 ? '-' : '+';
    if (year > 9999) out = SpellUnsigned(year / 10000, out);
    year %= 10000;
  }
  const uint64_t digits = DigitsOf(year * 10000 + date.month * 100 + date.day);
  return SpellPairs(digits, '-', Store<uint16_t>(out, digits | kZeros));
}

char* SpellTime(int64_t nanos_of_day, bool in_threes, char* out) {
  constexpr uint64_t kNanosPerSecond = 1'000'000'000;
  const uint32_t seconds = nanos_of_day / kNanosPerSecond;
  const uint32_t nanos = nanos_of_day % kNanosPerSecond;
  out = SpellPairs(DigitsOf(seconds / 3600 % 100 * 10000 + seconds / 60 % 60 * 100 + seconds % 60),
                   ':', out);
  if (nanos == 0 && !in_threes) return out;
  *out++ = '.';
  char* end = SpellDecimals(nanos / 10, out);
  out[8] = static_cast<char>('0' + nanos % 10);
  if (nanos % 10 != 0) end = out + 9;
  return in_threes ? out + std::max<int64_t>(3, (end - out + 2) / 3 * 3) : end;
}

}  // namespace riffle
