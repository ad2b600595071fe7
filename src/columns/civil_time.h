#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

// The proleptic Gregorian calendar, for days and microseconds since 1970. Unlike std::chrono's, its
// years reach as far as a DATE does.

namespace riffle {

constexpr int64_t kMicrosPerSecond = 1'000'000;
constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;

/// The divisor is positive.
constexpr int64_t FloorDiv(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0);
}
constexpr int64_t FloorMod(int64_t value, int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

struct CivilDate {
  int64_t year;
  int month;  ///< From 1.
  int day;    ///< From 1.
};

constexpr bool IsLeapYear(int64_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

constexpr int DaysInMonth(int64_t year, int month) {
  return month == 2 ? 28 + IsLeapYear(year) : 30 + (month + month / 8) % 2;
}

constexpr bool IsValidDate(const CivilDate& date) {
  return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         date.day <= DaysInMonth(date.year, date.month);
}

// Both conversions count years from March, which puts the leap day last.
constexpr int64_t kDaysPer400Years = 146'097;
constexpr int64_t kDaysFromMarchOfYearZero = 719'468;

constexpr int64_t DaysFromCivil(const CivilDate& date) {
  const int64_t year = date.year - (date.month <= 2);
  const int64_t year_of_cycle = FloorMod(year, 400);
  const int day_of_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
  return FloorDiv(year, 400) * kDaysPer400Years + year_of_cycle * 365 + year_of_cycle / 4 -
         year_of_cycle / 100 + day_of_year - kDaysFromMarchOfYearZero;
}

constexpr CivilDate CivilFromDays(int64_t days) {
  const int64_t quarter_days = 4 * (days + kDaysFromMarchOfYearZero) + 3;
  const uint32_t of_century = static_cast<uint32_t>(FloorMod(quarter_days, kDaysPer400Years)) | 3;
  const uint32_t day_of_year = of_century % 1461 / 4;
  const uint32_t month = (5 * day_of_year + 2) / 153;
  return {100 * FloorDiv(quarter_days, kDaysPer400Years) + of_century / 1461 + (month >= 10),
          static_cast<int>(month < 10 ? month + 3 : month - 9),
          static_cast<int>(day_of_year - (153 * month + 2) / 5 + 1)};
}

/// The time `micros` after the start of a day; none if a TIMESTAMP does not reach that far.
constexpr std::optional<int64_t> MicrosOf(int64_t days, __int128_t micros = 0) {
  const __int128_t total = __int128_t{days} * kMicrosPerDay + micros;
  return total == static_cast<int64_t>(total) ? std::optional<int64_t>(total) : std::nullopt;
}

/// 0 for Monday to 6 for Sunday.
constexpr int Weekday(int64_t days) { return static_cast<int>(FloorMod(days + 3, 7)); }

/// From 1.
constexpr int DayOfYear(int64_t days) {
  return static_cast<int>(days - DaysFromCivil({CivilFromDays(days).year, 1, 1}) + 1);
}

/// A day that the new month lacks becomes its last.
constexpr int64_t AddMonths(int64_t days, int64_t months) {
  const CivilDate date = CivilFromDays(days);
  const int64_t total = date.year * 12 + date.month - 1 + months;
  const int64_t year = FloorDiv(total, 12);
  const int month = static_cast<int>(FloorMod(total, 12)) + 1;
  return DaysFromCivil({year, month, std::min(date.day, DaysInMonth(year, month))});
}

}  // namespace riffle
