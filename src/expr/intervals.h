#pragma once

#include "columns/interval_type.h"
#include "expr/decimal.h"

// A year-month interval is held as months, and a day-time interval as microseconds.

namespace riffle {

/// The layout of Arrow's month_day_nano.
struct CalendarInterval {
  int32_t months;
  int32_t days;
  int64_t nanos;
};

/// In months or microseconds.
int64_t LengthOf(IntervalUnit unit);

/// A timestamp some months, and then some microseconds, later. None on overflow.
std::optional<int64_t> MonthsLater(int64_t micros, int64_t months, Int128 more_micros = 0);

/// An amount in several units.
struct Duration {
  /// None if a part is too large.
  std::optional<CalendarInterval> ToCalendar() const;

  Int128 months = 0;
  Int128 days = 0;
  Int128 micros = 0;
  IntervalUnits units{IntervalUnit::kSecond, IntervalUnit::kYear};  ///< The span of those named.
};

/// Such as "1 day -2.5 seconds", perhaps after the word INTERVAL.
std::optional<Duration> ParseDuration(std::string_view text);

/// Such as "1-2" or "-3 04:05", perhaps within INTERVAL '...' and the units' names.
std::optional<int64_t> ParseInterval(std::string_view text, IntervalUnits units);

std::string SpellInterval(int64_t value, IntervalUnits units);
std::string SpellInterval(const CalendarInterval& value);

}  // namespace riffle
