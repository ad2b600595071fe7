#include <map>

#include <arrow/type.h>
#include <arrow/util/string.h>

#include "base/error.h"
#include "columns/civil_time.h"
#include "expr/families.h"
#include "expr/intervals.h"
#include "expr/row_wise.h"
#include "expr/types.h"

namespace riffle {
namespace {

using enum IntervalUnit;

/// The function that gives a field, by any of its names.
std::string FieldFunction(const std::string& name) {
  static const std::map<std::string, std::vector<std::string>> kNames = {
      {"year", {"year", "y", "years", "yr", "yrs"}},
      {"yearofweek", {"yearofweek"}},
      {"quarter", {"quarter", "qtr"}},
      {"month", {"month", "mon", "mons", "months"}},
      {"weekofyear", {"week", "w", "weeks"}},
      {"day", {"day", "d", "days"}},
      {"dayofweek", {"dayofweek", "dow"}},
      {"weekday", {"dayofweek_iso", "dow_iso"}},
      {"dayofyear", {"doy"}},
      {"hour", {"hour", "h", "hours", "hr", "hrs"}},
      {"minute", {"minute", "m", "min", "mins", "minutes"}},
      {"second", {"second", "s", "sec", "seconds", "secs"}}};
  std::vector<std::string> known;
  for (const auto& [function, names] : kNames) {
    if (std::ranges::contains(names, name)) return function;
    known.push_back(names[0]);
  }
  Fail("there is no field \"{}\" to extract{}", Printable(name), Suggest(name, known));
}

/// From months or microseconds. Seconds keep their fraction.
Int128 FieldOf(int64_t amount, IntervalUnit unit) {
  if (unit == kYear || unit == kDay) return amount / LengthOf(unit);
  if (unit == kSecond) return amount % kMicrosPerMinute;
  return amount / LengthOf(unit) % (unit == kMonth ? 12 : unit == kHour ? 24 : 60);
}

ExprPtr ExtractFromInterval(Request& call, std::optional<IntervalUnit> unit) {
  call.Coerce(1, SparkType(call.type(1)));
  const bool is_calendar = IsCalendarInterval(call.type(1));
  const IntervalUnits units = is_calendar ? IntervalUnits{kYear, kSecond} : UnitsOf(*call.type(1));
  if (!unit || *unit < units.first || *unit > units.last) {
    Fail("an INTERVAL {} has no field {}", NameOf(units), Printable(*call.ConstantText(0)));
  }
  const TypePtr type = unit == kSecond                 ? arrow::decimal128(8, 6)
                       : unit == kYear || unit == kDay ? arrow::int32()
                                                       : arrow::int8();
  if (!is_calendar) {
    return call.Finish(type, RowKernel([unit](Text /*name*/, Int128 amount) {
                         return FieldOf(static_cast<int64_t>(amount), *unit);
                       }));
  }
  return call.Finish(type, RowKernel([unit](Text /*name*/, CalendarInterval interval) {
                       return FieldOf(*unit < kDay ? interval.months : interval.nanos / 1000,
                                      *unit) +
                              (unit == kDay ? interval.days : 0);
                     }));
}

ExprPtr ResolveExtract(Request& call) {
  const std::optional<std::string> name = call.ConstantText(0);
  if (!name) return NullLiteral(arrow::float64());
  const std::string function = FieldFunction(arrow::internal::AsciiToLower(*name));
  if (IsAnsiInterval(call.type(1)) || IsCalendarInterval(call.type(1))) {
    return ExtractFromInterval(call, IntervalUnitNamed(function));
  }
  if (function == "second") {
    return RowWise(
        [](Text /*name*/, Timestamp time) { return FloorMod(time.micros, kMicrosPerMinute); },
        {.result = arrow::decimal128(8, 6)})(call);
  }
  const ExprPtr field = Call(function, {call.args[1]});
  return function == "weekday" ? Call("+", {field, IntLiteral(1)}) : field;
}

/// Whole numbers, of which the missing are 0, and then perhaps seconds.
ExprPtr MakeInterval(Request& call, size_t count, bool has_seconds, const TypePtr& type,
                     Compute compute) {
  call.args.resize(count, IntLiteral(0));
  for (size_t i = 0; i < count; ++i) {
    call.Coerce(i, has_seconds && i + 1 == count ? arrow::decimal128(18, 6) : arrow::int32());
  }
  return call.Finish(type, std::move(compute),
                     {.null_is_error = Message("overflow in " + call.name)});
}

Int128 TimeOf(int32_t hours, int32_t minutes, int64_t micros) {
  return Int128{hours} * kMicrosPerHour + Int128{minutes} * kMicrosPerMinute + micros;
}

int64_t ConstantDuration(Request& call, size_t i, bool must_be_positive) {
  std::optional<int64_t> micros;
  if (IsDayTimeInterval(call.type(i)) && IsConstant(*call.args[i])) {
    call.args[i] = Fold(CastTo(call.args[i], SparkType(call.type(i))));
    if (!call.args[i]->value.IsNull(0)) micros = *call.args[i]->value.as<int64_t>();
  } else if (const std::optional<Duration> sum = ParseDuration(call.ConstantText(i).value_or(""))) {
    if (sum->months == 0) micros = MicrosOf(0, sum->days * kMicrosPerDay + sum->micros);
  }
  if (!micros || (must_be_positive && *micros <= 0)) {
    Fail("argument {} of window must be a duration such as '10 minutes', without months", i + 1);
  }
  return *micros;
}

/// The binder makes windows that overlap out of these.
ExprPtr ResolveWindow(Request& call) {
  call.Coerce(0, IsTimestamp(call.type(0)) ? SparkType(call.type(0)) : TimestampType());
  const int64_t length = ConstantDuration(call, 1, true);
  if (call.args.size() > 2 && ConstantDuration(call, 2, true) != length) {
    Fail("a window cannot have a slide here");
  }
  const int64_t offset = call.args.size() > 3 ? ConstantDuration(call, 3, false) : 0;
  if (offset >= length || offset <= -length) Fail("a window's offset must be less than its slide");
  call.name = "window_start";
  const ExprPtr start = call.Finish(
      call.type(0), RowKernel([=](int64_t time) {
        return MicrosOf(
            0, Int128{time} - FloorMod(FloorMod(time, length) - FloorMod(offset, length), length));
      }),
      {.most_inputs = 1});
  const ExprPtr end = Call("+", {start, WholeLiteral(length, IntervalType({kDay, kSecond}))});
  return Call("case",
              {Call("isnotnull", {start}),
               Call("named_struct", {TextLiteral("start"), start, TextLiteral("end"), end})});
}

}  // namespace

Family IntervalFamily() {
  // clang-format off
  return {"Dates and times", {
    {"extract", {2}, "field FROM source",
     "A field, such as YEAR, WEEK, DOW or SECOND, of a date, a time or an interval.",
     ResolveExtract},
    {"date_part datepart", {2}, "field, source", "The same as `extract`, with the field as text.",
     ResolveExtract},
    {"window", {2, 4}, "time, duration [, slide [, offset]]",
     "A struct with the `start` and `end` of the window, such as of `'1 hour'`, that holds the "
     "time.", ResolveWindow},
    {"make_interval", {0, 7}, "[years, months, weeks, days, hours, minutes, seconds]",
     "An interval of the calendar.",
     [](Request& call) {
       return MakeInterval(call, 7, true, arrow::month_day_nano_interval(),
                           RowKernel([](int32_t years, int32_t months, int32_t weeks, int32_t days,
                                        int32_t hours, int32_t minutes, int64_t micros) {
                             return Duration{Int128{years} * 12 + months, Int128{weeks} * 7 + days,
                                             TimeOf(hours, minutes, micros)}
                                 .ToCalendar();
                           }));
     }},
    {"make_dt_interval", {0, 4}, "[days, hours, minutes, seconds]", "An INTERVAL DAY TO SECOND.",
     [](Request& call) {
       return MakeInterval(
           call, 4, true, IntervalType({kDay, kSecond}),
           RowKernel([](int32_t days, int32_t hours, int32_t minutes, int64_t micros) {
             return MicrosOf(days, TimeOf(hours, minutes, micros));
           }));
     }},
    {"make_ym_interval", {0, 2}, "[years, months]", "An INTERVAL YEAR TO MONTH.",
     [](Request& call) {
       return MakeInterval(call, 2, false, IntervalType({kYear, kMonth}),
                           RowKernel([](int32_t years, int32_t months) {
                             return Within({INT32_MIN, INT32_MAX}, Int128{years} * 12 + months);
                           }));
     }},
  }};
  // clang-format on
}

}  // namespace riffle
