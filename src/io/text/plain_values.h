#pragma once

#include <array>
#include <bit>
#include <string_view>

#include "base/buffer.h"
#include "columns/civil_time.h"

// The commonest spellings of numbers and times, read eight bytes at once from padded text. Each
// function returns false for any other spelling.

namespace riffle::plain {

constexpr uint64_t EachByte(uint8_t byte) { return uint64_t{0x0101010101010101} * byte; }

constexpr std::array<uint32_t, 10> kPowersOfTen = {
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

/// The high bit of each byte that is above 9.
constexpr uint64_t AboveNine(uint64_t word) {
  return (((word & EachByte(0x7F)) + EachByte(0x76)) | word) & EachByte(0x80);
}

/// Eight bytes with '0' to '9' turned into 0 to 9.
inline uint64_t LoadDigits(const char* text) { return Load<uint64_t>(text) ^ EachByte('0'); }

/// How many of the bytes are digits before the first that is not.
constexpr size_t LeadingDigits(uint64_t digits) { return std::countr_zero(AboveNine(digits)) / 8; }

/// The number that the first `count` digits spell, for a count from 1 to 8.
constexpr uint64_t NumberOf(uint64_t digits, size_t count) {
  digits <<= 64 - 8 * count;
  digits = (digits * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
  digits = (digits * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
  return digits * (1 + (uint64_t{10000} << 32)) >> 32;
}

/// Up to 16 digits, perhaps after a minus, and with no zero in front.
[[gnu::always_inline]] inline bool ReadInteger(std::string_view text, int64_t& value) {
  const bool is_negative = *text.data() == '-';
  const char* begin = text.data() + is_negative;
  const size_t count = text.size() - is_negative;
  const uint64_t head = LoadDigits(begin);
  uint64_t magnitude = 0;
  if (count - 1 < 8) [[likely]] {
    if (LeadingDigits(head) < count) return false;
    magnitude = NumberOf(head, count);
  } else {
    if (count - 1 >= 16) return false;
    const uint64_t tail = LoadDigits(begin + count - 8);
    if ((AboveNine(head) | AboveNine(tail)) != 0) return false;
    magnitude = NumberOf(head, count - 8) * kPowersOfTen[8] + NumberOf(tail, 8);
  }
  value = is_negative ? -magnitude : magnitude;
  return (*begin != '0') | (text.size() == 1);
}

/// Up to seven digits, `point`, and up to eight more. Both operands of the division are then exact,
/// so its result is the nearest double.
[[gnu::always_inline]] inline bool ReadFraction(std::string_view text, char point, double& value) {
  const bool is_negative = *text.data() == '-';
  const char* begin = text.data() + is_negative;
  const uint64_t head = LoadDigits(begin);
  const size_t whole = LeadingDigits(head);
  const size_t decimals = text.size() - is_negative - whole - 1;
  if (whole - 1 >= 7 || decimals - 1 >= 8 || begin[whole] != point) return false;
  const uint64_t tail = LoadDigits(begin + whole + 1);
  if (LeadingDigits(tail) < decimals || ((*begin == '0') & (whole > 1))) return false;
  const int64_t scaled = NumberOf(head, whole) * kPowersOfTen[decimals] + NumberOf(tail, decimals);
  const double magnitude = static_cast<double>(scaled) / kPowersOfTen[decimals];
  value = std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) | uint64_t{is_negative} << 63);
  return true;
}

/// Matches eight bytes with a pattern in which '0' stands for any digit. Each byte of `pairs`
/// becomes the number that it and the next spell.
[[gnu::always_inline]] inline bool ReadPairs(const char* text, const char* pattern,
                                             uint64_t punctuation, uint64_t& pairs) {
  const uint64_t digits = Load<uint64_t>(text) ^ Load<uint64_t>(pattern);
  pairs = digits * 10 + (digits >> 8);
  return (AboveNine(digits) | (digits & punctuation)) == 0;
}

constexpr int ByteAt(uint64_t word, int place) { return static_cast<uint8_t>(word >> 8 * place); }

// Looking days up takes a third of the time of working them out.
inline constexpr auto kYearStarts = [] {
  std::array<int32_t, 10'001> days{static_cast<int32_t>(DaysFromCivil({0, 1, 1}))};
  for (size_t year = 1; year < days.size(); ++year) {
    days[year] = days[year - 1] + 365 + IsLeapYear(year - 1);
  }
  return days;
}();

/// In a common year and in a leap year.
inline constexpr auto kMonthStarts = [] {
  std::array<std::array<uint32_t, 13>, 2> days{};
  for (int leap = 0; leap < 2; ++leap) {
    for (int month = 1; month <= 12; ++month) {
      days[leap][month] = days[leap][month - 1] + DaysInMonth(2003 + leap, month);
    }
  }
  return days;
}();

/// The ten bytes of yyyy-MM-dd.
[[gnu::always_inline]] inline bool ReadDate(const char* text, int32_t& days) {
  uint64_t front = 0;
  uint64_t back = 0;
  if (!ReadPairs(text, "0000-00-", 0xFF0000FF00000000, front) ||
      !ReadPairs(text + 2, "00-00-00", 0x0000FF0000FF0000, back)) {
    return false;
  }
  const uint32_t year = ByteAt(front, 0) * 100 + ByteAt(front, 2);
  const uint32_t month = ByteAt(back, 3) - 1;
  if (month >= 12) return false;
  const auto& starts = kMonthStarts[kYearStarts[year + 1] - kYearStarts[year] - 365];
  const uint32_t day = ByteAt(back, 6) - 1;
  days = kYearStarts[year] + starts[month] + day;
  return day < starts[month + 1] - starts[month];
}

/// A date, a space or T, HH:mm:ss and up to six decimals. Removes them from the text.
[[gnu::always_inline]] inline bool ReadDateAndTime(std::string_view& text, int64_t& micros) {
  constexpr size_t kLength = 19;
  int32_t days = 0;
  uint64_t time = 0;
  if (text.size() < kLength || !ReadDate(text.data(), days) ||
      (text[10] != ' ' && text[10] != 'T') ||
      !ReadPairs(&text[11], "00:00:00", 0x0000FF0000FF0000, time) || ByteAt(time, 0) > 23 ||
      ByteAt(time, 3) > 59 || ByteAt(time, 6) > 59) {
    return false;
  }
  micros = days * kMicrosPerDay +
           (ByteAt(time, 0) * 3600 + ByteAt(time, 3) * 60 + ByteAt(time, 6)) * kMicrosPerSecond;
  text.remove_prefix(kLength);
  if (text.size() < 2 || text[0] != '.') return true;
  const uint64_t digits = LoadDigits(&text[1]);
  const size_t decimals = std::min(LeadingDigits(digits | uint64_t{0x80} << 48), text.size() - 1);
  if (decimals == 0) return false;
  micros += NumberOf(digits, decimals) * kPowersOfTen[6 - decimals];
  text.remove_prefix(decimals + 1);
  return true;
}

}  // namespace riffle::plain
