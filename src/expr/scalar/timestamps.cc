#include <cmath>
#include <map>

#include <arrow/type.h>
#include <arrow/util/string.h>

#include "base/error.h"
#include "columns/civil_time.h"
#include "columns/time_zone.h"
#include "expr/families.h"
#include "expr/intervals.h"
#include "expr/scalar/prepared.h"
#include "expr/types.h"

namespace riffle {
namespace {

/// One of the two is 0; both are for a name that is unknown.
struct Unit {
  explicit Unit(Text name) {
    constexpr int64_t kWeek = 7 * kMicrosPerDay;
    static const std::map<std::string, std::pair<int, int64_t>> kUnits = {
        {"year", {12, 0}},
        {"yyyy", {12, 0}},
        {"yy", {12, 0}},
        {"quarter", {3, 0}},
        {"month", {1, 0}},
        {"mon", {1, 0}},
        {"mm", {1, 0}},
        {"week", {0, kWeek}},
        {"day", {0, kMicrosPerDay}},
        {"dd", {0, kMicrosPerDay}},
        {"dayofyear", {0, kMicrosPerDay}},
        {"hour", {0, kMicrosPerHour}},
        {"minute", {0, kMicrosPerMinute}},
        {"second", {0, kMicrosPerSecond}},
        {"millisecond", {0, 1000}},
        {"microsecond", {0, 1}}};
    const auto found = kUnits.find(arrow::internal::AsciiToLower(name));
    if (found != kUnits.end()) std::tie(months, micros) = found->second;
  }

  bool spans_days() const { return months > 0 || micros > kMicrosPerDay; }

  /// For a unit that spans days. Weeks begin on Monday.
  int64_t FirstDay(int64_t days) const {
    if (months == 0) return days - Weekday(days);
    const CivilDate date = CivilFromDays(days);
    if (months == 1) return days - date.day + 1;
    return DaysFromCivil({date.year, months == 12 ? 1 : date.month - (date.month - 1) % 3, 1});
  }

  int months = 0;
  int64_t micros = 0;
};

Unit ConstantUnit(Request& call) {
  const std::string name = call.ConstantText(0).value_or("NULL");
  const Unit unit(name);
  if (unit.months == 0 && unit.micros == 0) {
    Fail("{} has no unit \"{}\"", call.name, Printable(name));
  }
  return unit;
}

std::optional<Timestamp> AsTimestamp(std::optional<int64_t> micros) {
  return micros ? std::optional(Timestamp{*micros}) : std::nullopt;
}

/// Casts argument i to TIMESTAMP, unless it is a TIMESTAMP_NTZ.
TypePtr CoerceToEither(Request& call, size_t i) {
  call.Coerce(i, IsTimestamp(call.type(i)) ? SparkType(call.type(i)) : TimestampType());
  return call.type(i);
}

ExprPtr ResolveTruncateDate(Request& call) {
  return RowWise(
      [units = Prepared<Unit>(call, 1)](Date date, Text name) mutable -> std::optional<Date> {
        const Unit& unit = units(name);
        if (!unit.spans_days()) return std::nullopt;
        return Date{static_cast<int32_t>(unit.FirstDay(date.days))};
      })(call);
}

ExprPtr ResolveTruncateTimestamp(Request& call) {
  return RowWise([units = Prepared<Unit>(call, 0)](Text name, Timestamp time) mutable {
    const Unit& unit = units(name);
    if (unit.spans_days()) {
      return AsTimestamp(MicrosOf(unit.FirstDay(FloorDiv(time.micros, kMicrosPerDay))));
    }
    return AsTimestamp(unit.micros == 0
                           ? std::nullopt
                           : MicrosOf(0, Int128{time.micros} - FloorMod(time.micros, unit.micros)));
  })(call);
}

ExprPtr ResolveAdd(Request& call) {
  const Unit unit = ConstantUnit(call);
  const TypePtr type = CoerceToEither(call, 2);
  call.Coerce(1, arrow::int64());
  return call.Finish(type, RowKernel([unit](Text /*name*/, int64_t count, int64_t micros) {
                       if (unit.months == 0) {
                         return MicrosOf(0, Int128{count} * unit.micros + micros);
                       }
                       return MonthsLater(
                           micros, std::clamp<int64_t>(count, INT32_MIN, INT32_MAX) * unit.months);
                     }),
                     {.null_is_error = Message("overflow in timestampadd({0}, {1}, {2})")});
}

/// Counts whole units.
ExprPtr ResolveDifference(Request& call) {
  return RowWise(
      [unit = ConstantUnit(call)](Text /*name*/, Timestamp start, Timestamp end) -> int64_t {
        if (unit.months == 0) {
          return static_cast<int64_t>((Int128{end.micros} - start.micros) / unit.micros);
        }
        const auto place = [](Timestamp time) {
          const CivilDate date = CivilFromDays(FloorDiv(time.micros, kMicrosPerDay));
          return std::pair(date.year * 12 + date.month,
                           date.day * kMicrosPerDay + FloorMod(time.micros, kMicrosPerDay));
        };
        const auto [first_month, into_first] = place(start);
        const auto [last_month, into_last] = place(end);
        const int64_t months = last_month - first_month;
        return (months - (months > 0 && into_last < into_first) +
                (months < 0 && into_last > into_first)) /
               unit.months;
      })(call);
}

template <int64_t kUnit, int kCount>
Resolver Field() {
  return RowWise(
      [](Timestamp time) -> int32_t { return FloorMod(time.micros, kUnit * kCount) / kUnit; });
}

Resolver CountSince1970(int64_t unit) {
  return RowWise([unit](Timestamp time) { return FloorDiv(time.micros, unit); });
}

Resolver FromCount(int64_t unit) {
  return [unit](Request& call) {
    if (unit == kMicrosPerSecond && IsFloat(call.CoerceToNumber(0))) {
      return CastTo(call.args[0], TimestampType(), CastMode::kTry);
    }
    if (unit != kMicrosPerSecond) call.CoerceToInteger(0);
    const auto convert = [unit, scale = DigitsOf(*call.type(0)).scale](Int128 count) {
      const std::optional<Int128> micros = MultiplyShifted(count, unit, scale);
      const bool is_exact = scale <= 6 || count % PowerOfTen(scale - 6) == 0;
      return micros && is_exact ? MicrosOf(0, *micros) : std::nullopt;
    };
    return call.Finish(
        TimestampType(), RowKernel(convert),
        {.null_is_error = Message(fmt::format("a TIMESTAMP cannot hold {}({{0}})", call.name))});
  };
}

/// For a mutable lambda: each zone is looked up once in a batch.
class Zones {
 public:
  TimeZone& operator[](Text name) {
    auto found = zones_.find(name);
    if (found != zones_.end()) return found->second;
    const std::optional<TimeZone> zone = TimeZone::Find(name);
    if (!zone) {
      Fail("unknown time zone '{}'; write one such as 'Europe/Paris' or '+05:30'", Printable(name));
    }
    return zones_.emplace(name, *zone).first->second;
  }

 private:
  std::map<std::string, TimeZone, std::less<>> zones_;
};

Resolver ZoneShift(bool to_utc) {
  return RowWise(
      [to_utc, zones = Zones()](Timestamp time, Text name) mutable {
        const int64_t shift =
            to_utc ? -zones[name].OffsetAtLocal(time.micros) : zones[name].OffsetAt(time.micros);
        return AsTimestamp(MicrosOf(0, Int128{time.micros} + shift));
      },
      {.null_is_error = Message("overflow of TIMESTAMP in moving {0} to or from {1}")});
}

ExprPtr ResolveConvertZone(Request& call) {
  if (call.args.size() == 2) call.args.insert(call.args.begin(), TextLiteral("UTC"));
  const ExprPtr instant = Call("to_utc_timestamp", {call.args[2], call.args[0]});
  return CastTo(Call("from_utc_timestamp", {instant, call.args[1]}), TimestampNtzType());
}

Resolver MakeTimestamp(const TypePtr& type, CastMode mode) {
  const auto make = [](int32_t year, int32_t month, int32_t day, int32_t hour, int32_t minute,
                       int64_t micros) {
    const CivilDate date{year, month, day};
    const bool is_valid = IsValidDate(date) && hour >= 0 && hour < 24 && minute >= 0 &&
                          minute < 60 && micros >= 0 && micros <= kMicrosPerMinute;
    return is_valid ? MicrosOf(DaysFromCivil(date),
                               hour * kMicrosPerHour + minute * kMicrosPerMinute + micros)
                    : std::nullopt;
  };
  return [=](Request& call) {
    const ExprPtr zone = call.args.size() > 6 ? call.args[6] : nullptr;
    call.args.resize(6);
    for (int i = 0; i < 6; ++i) call.Coerce(i, i < 5 ? arrow::int32() : arrow::decimal128(16, 6));
    KernelTraits traits;
    if (mode == CastMode::kAnsi) {
      traits.null_is_error = Message("there is no time {0}-{1}-{2} {3}:{4}:{5}");
    }
    const ExprPtr reading = call.Finish(type, RowKernel(make), traits);
    return zone ? Call("to_utc_timestamp", {reading, zone}) : reading;
  };
}

}  // namespace

Family TimestampFamily() {
  using enum CastMode;
  // clang-format off
  return {"Dates and times", {
    {"hour", {1}, "time", "The hour, from 0 to 23.", Field<kMicrosPerHour, 24>()},
    {"minute", {1}, "time", "The minute.", Field<kMicrosPerMinute, 60>()},
    {"second", {1}, "time", "The whole seconds.", Field<kMicrosPerSecond, 60>()},
    {"trunc", {2}, "date, unit",
     "The first day of its `'year'`, `'quarter'`, `'month'` or `'week'`; NULL for another unit.",
     ResolveTruncateDate},
    {"date_trunc", {2}, "unit, time",
     "The start of its unit, from `'year'` to `'microsecond'`; NULL for another unit.",
     ResolveTruncateTimestamp},
    {"timestampadd", {3}, "unit, count, time",
     "The time so many units, from YEAR to MICROSECOND, later.", ResolveAdd},
    {"timestampdiff", {3}, "unit, start, end", "The whole units from `start` to `end`.",
     ResolveDifference},
    {"unix_seconds", {1}, "time", "The seconds since 1970.", CountSince1970(kMicrosPerSecond)},
    {"unix_millis", {1}, "time", "The milliseconds since 1970.", CountSince1970(1000)},
    {"unix_micros", {1}, "time", "The microseconds since 1970.", CountSince1970(1)},
    {"timestamp_seconds", {1}, "seconds", "The time so many seconds after the start of 1970.",
     FromCount(kMicrosPerSecond)},
    {"timestamp_millis", {1}, "milliseconds",
     "The time so many milliseconds after the start of 1970.", FromCount(1000)},
    {"timestamp_micros", {1}, "microseconds",
     "The time so many microseconds after the start of 1970.", FromCount(1)},
    {"from_utc_timestamp", {2}, "time, zone", "What the zone's clocks show at that time.",
     ZoneShift(false)},
    {"to_utc_timestamp", {2}, "time, zone", "The time at which the zone's clocks show this.",
     ZoneShift(true)},
    {"convert_timezone", {2, 3}, "[from_zone,] to_zone, time",
     "What one zone's clocks show when the other's show this.", ResolveConvertZone},
    {"make_timestamp", {6, 7}, "year, month, day, hour, minute, seconds [, zone]", "That time.",
     MakeTimestamp(TimestampType(), kAnsi)},
    {"make_timestamp_ntz", {6}, "year, month, day, hour, minute, seconds", "That TIMESTAMP_NTZ.",
     MakeTimestamp(TimestampNtzType(), kAnsi)},
    {"try_make_timestamp", {6, 7}, "year, month, day, hour, minute, seconds [, zone]",
     "That time, or NULL if there is none.", MakeTimestamp(TimestampType(), kTry)},
  }};
  // clang-format on
}

}  // namespace riffle
