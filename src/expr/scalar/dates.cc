#include <cmath>
#include <numeric>

#include <arrow/type.h>
#include <arrow/util/string.h>

#include "base/simd.h"
#include "columns/civil_time.h"
#include "columns/take.h"
#include "expr/families.h"
#include "expr/row_wise.h"
#include "expr/types.h"

namespace riffle {
namespace {

std::optional<Date> DateIfInRange(int64_t days) {
  return days == static_cast<int32_t>(days) ? std::optional(Date{static_cast<int32_t>(days)})
                                            : std::nullopt;
}

/// As RowWise, for a function of one date. Most columns span few days, each of which it takes once.
template <class Lambda>
Resolver DayWise(Lambda lambda) {
  using Result = row_wise::SignatureOf<Lambda>::Value;
  const auto compute = [each = RowKernel(lambda)](const Inputs& in) {
    const Column& dates = in.columns[0];
    const auto [first, last] = RangeOf(dates.as<int32_t>(), dates.size);
    const int64_t span = int64_t{last} - first + 1;
    if (span > dates.size / 2) return each(in);
    const Column days = Column::Fixed(sizeof(Date), span);
    std::iota(days.as<uint32_t>(), days.as<uint32_t>() + span, static_cast<uint32_t>(first));
    PoolVector<uint32_t> places(dates.size);
    std::transform(dates.as<int32_t>(), dates.as<int32_t>() + dates.size, places.begin(),
                   [least = first](int32_t day) { return day - least; });
    return Take(each({in.call, span, {days}, {}}), places);
  };
  return row_wise::MakeResolver({SqlTypeOf<Date>()}, SqlTypeOf<Result>(), compute, {});
}

/// An ISO week belongs to the year of its Thursday.
int64_t ThursdayOf(Date date) { return int64_t{date.days} - Weekday(date.days) + 3; }

/// With three arguments, Spark takes these names for the functions of timestamps.
Resolver OrWithUnit(const std::string& other, Resolver resolve) {
  return [other, resolve = std::move(resolve)](Request& call) {
    return call.args.size() == 3 ? Call(other, call.args) : resolve(call);
  };
}

Resolver AddDays(const std::string& symbol) {
  return [symbol](Request& call) {
    call.Coerce(0, arrow::date32());
    call.CoerceToInteger(1);
    return Call(symbol, call.args);
  };
}

std::optional<Date> LastDay(Date date) {
  const CivilDate civil = CivilFromDays(date.days);
  return DateIfInRange(int64_t{date.days} - civil.day + DaysInMonth(civil.year, civil.month));
}

std::optional<Date> NextDay(Date date, Text weekday) {
  constexpr std::array<Text, 7> kNames = {"monday", "tuesday",  "wednesday", "thursday",
                                          "friday", "saturday", "sunday"};
  const std::string name = arrow::internal::AsciiToLower(weekday);
  for (int day = 0; day < 7; ++day) {
    if (name == kNames[day] ||
        ((name.size() == 2 || name.size() == 3) && kNames[day].starts_with(name))) {
      return DateIfInRange(int64_t{date.days} + 1 + FloorMod(day - Weekday(date.days) - 1, 7));
    }
  }
  return std::nullopt;
}

/// Every month counts as 31 days.
double MonthsBetween(Timestamp later, Timestamp earlier, bool is_rounded) {
  const CivilDate a = CivilFromDays(FloorDiv(later.micros, kMicrosPerDay));
  const CivilDate b = CivilFromDays(FloorDiv(earlier.micros, kMicrosPerDay));
  const auto months = static_cast<double>((a.year - b.year) * 12 + a.month - b.month);
  if (a.day == b.day ||
      (a.day == DaysInMonth(a.year, a.month) && b.day == DaysInMonth(b.year, b.month))) {
    return months;
  }
  const auto seconds = [](int day, Timestamp time) {
    const int64_t into_day = FloorMod(time.micros, kMicrosPerDay) / kMicrosPerSecond;
    return static_cast<double>(day * 86'400 + into_day);
  };
  const double exact = months + (seconds(a.day, later) - seconds(b.day, earlier)) / (31 * 86'400);
  return is_rounded ? std::floor(exact * 1e8 + 0.5) / 1e8 : exact;
}

std::optional<Date> MakeDate(int32_t year, int32_t month, int32_t day) {
  const CivilDate date{year, month, day};
  return IsValidDate(date) ? DateIfInRange(DaysFromCivil(date)) : std::nullopt;
}

Resolver Relabelled(const TypePtr& from, const TypePtr& to) {
  return [=](Request& call) {
    call.Coerce(0, from);
    return call.Finish(to, [](const Inputs& in) { return in.columns[0]; });
  };
}

}  // namespace

Family DateFamily() {
  // clang-format off
  return {"Dates and times", {
    {"year", {1}, "date", "The year.",
     DayWise([](Date date) -> int32_t { return CivilFromDays(date.days).year; })},
    {"quarter", {1}, "date", "The quarter, from 1.",
     DayWise([](Date date) { return (CivilFromDays(date.days).month + 2) / 3; })},
    {"month", {1}, "date", "The month, from 1.",
     DayWise([](Date date) { return CivilFromDays(date.days).month; })},
    {"day dayofmonth", {1}, "date", "The day of the month.",
     DayWise([](Date date) { return CivilFromDays(date.days).day; })},
    {"dayofyear", {1}, "date", "The day of the year, from 1.",
     DayWise([](Date date) { return DayOfYear(date.days); })},
    {"dayofweek", {1}, "date", "1 for Sunday to 7 for Saturday.",
     RowWise([](Date date) { return (Weekday(date.days) + 1) % 7 + 1; })},
    {"weekday", {1}, "date", "0 for Monday to 6 for Sunday.",
     RowWise([](Date date) { return Weekday(date.days); })},
    {"weekofyear", {1}, "date", "The ISO week.",
     DayWise([](Date date) { return (DayOfYear(ThursdayOf(date)) + 6) / 7; })},
    {"yearofweek", {1}, "date", "",
     DayWise([](Date date) -> int32_t { return CivilFromDays(ThursdayOf(date)).year; })},
    {"date_add dateadd", {2, 3}, "date, days", "The date so many days later.",
     OrWithUnit("timestampadd", AddDays("+"))},
    {"date_sub", {2}, "date, days", "The date so many days earlier.", AddDays("-")},
    {"datediff date_diff", {2, 3}, "end, start", "The number of days from `start` to `end`.",
     OrWithUnit("timestampdiff", RowWise([](Date end, Date start) -> int32_t {
                  return int64_t{end.days} - start.days;
                }))},
    {"add_months", {2}, "date, months", "The date so many months later, or that month's last day.",
     RowWise([](Date date, int32_t months) { return DateIfInRange(AddMonths(date.days, months)); },
             {.null_is_error = Message("overflow of DATE in add_months({0}, {1})")})},
    {"months_between", {2, 3}, "end, start [, rounded]",
     "The months from `start` to `end`, by default to 8 places.",
     RowWise(MonthsBetween, {.defaults = {BoolLiteral(true)}})},
    {"last_day", {1}, "date", "The last day of its month.", DayWise(LastDay)},
    {"next_day", {2}, "date, weekday", "The first later date on a weekday, such as `'Mon'`.",
     RowWise(NextDay, {.null_is_error = Message("{1} is not a day of the week")})},
    {"make_date", {3}, "year, month, day", "That date.",
     RowWise(MakeDate, {.null_is_error =
                            Message("there is no date with the year {0}, month {1} and day {2}")})},
    {"unix_date", {1}, "date", "The days since 1970-01-01.",
     Relabelled(arrow::date32(), arrow::int32())},
    {"date_from_unix_date", {1}, "days", "The date so many days after 1970-01-01.",
     Relabelled(arrow::int32(), arrow::date32())},
  }};
  // clang-format on
}

}  // namespace riffle
