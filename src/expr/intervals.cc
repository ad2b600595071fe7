#include "expr/intervals.h"

#include <arrow/util/string.h>
#include <fmt/ranges.h>

#include "columns/civil_time.h"
#include "columns/datetime_parse.h"
#include "columns/text_cursor.h"

namespace riffle {
namespace {

using enum IntervalUnit;

constexpr std::string_view kSpaces = " \t\r\n";

IntervalUnit Next(IntervalUnit unit) {
  return static_cast<IntervalUnit>(static_cast<int>(unit) + 1);
}

char SeparatorBefore(IntervalUnit unit) { return unit == kMonth ? '-' : unit == kHour ? ' ' : ':'; }

/// ".25", or nothing for 0.
std::string Fraction(int64_t micros) {
  std::string digits = fmt::format(".{:06}", micros);
  digits.erase(digits.find_last_not_of(".0") + 1);
  return digits;
}

bool AddAmount(TextCursor& text, Duration& sum) {
  const int sign = text.Sign();
  text.TakeAny(kSpaces);
  const std::optional<int64_t> whole = text.Number(1, 18);
  const bool has_fraction = text.Accept('.');
  if (!whole && (!has_fraction || text.CountDigits() == 0)) return false;
  const int64_t fraction = has_fraction ? text.Micros(9) : 0;
  if (text.TakeAny(kSpaces).empty()) return false;
  std::string_view name = text.TakeAny("abcdefghijklmnopqrstuvwxyz");
  if (name.ends_with('s')) name.remove_suffix(1);

  const Int128 count = Int128{sign} * whole.value_or(0);
  std::optional<IntervalUnit> unit = IntervalUnitNamed(name);
  if (has_fraction && unit != kSecond) return false;
  if (name == "week" || unit == kDay) {
    sum.days += unit ? count : count * 7;
    unit = kDay;
  } else if (name == "millisecond" || name == "microsecond") {
    sum.micros += name == "millisecond" ? count * 1000 : count;
    unit = kSecond;
  } else if (unit) {
    (*unit < kDay ? sum.months : sum.micros) += count * LengthOf(*unit) + sign * fraction;
  } else {
    return false;
  }
  sum.units = {std::min(sum.units.first, *unit), std::max(sum.units.last, *unit)};
  return text.done() || !text.TakeAny(kSpaces).empty();
}

std::optional<Int128> ReadFields(TextCursor& text, IntervalUnits units) {
  const int sign = text.Sign();
  Int128 total = 0;
  for (IntervalUnit unit = units.first; unit <= units.last; unit = Next(unit)) {
    const bool is_first = unit == units.first;
    if (!is_first && !text.Accept(SeparatorBefore(unit))) return std::nullopt;
    const std::optional<int64_t> count = text.Number(1, is_first ? 18 : 2);
    if (!count || (!is_first && *count >= (unit == kMonth ? 12 : unit == kHour ? 24 : 60))) {
      return std::nullopt;
    }
    total += Int128{*count} * LengthOf(unit);
  }
  if (units.last == kSecond && text.Accept('.')) total += text.Micros(9);
  return sign * total;
}

}  // namespace

int64_t LengthOf(IntervalUnit unit) {
  constexpr std::array<int64_t, 6> kLengths = {
      12, 1, kMicrosPerDay, kMicrosPerHour, kMicrosPerMinute, kMicrosPerSecond};
  return kLengths[static_cast<int>(unit)];
}

std::optional<int64_t> MonthsLater(int64_t micros, int64_t months, Int128 more_micros) {
  return MicrosOf(AddMonths(FloorDiv(micros, kMicrosPerDay), months),
                  FloorMod(micros, kMicrosPerDay) + more_micros);
}

std::optional<CalendarInterval> Duration::ToCalendar() const {
  const CalendarInterval interval{static_cast<int32_t>(months), static_cast<int32_t>(days),
                                  static_cast<int64_t>(micros * 1000)};
  const bool fits =
      interval.months == months && interval.days == days && interval.nanos == micros * 1000;
  return fits ? std::optional(interval) : std::nullopt;
}

std::optional<Duration> ParseDuration(std::string_view text) {
  const std::string lower = arrow::internal::AsciiToLower(TrimBlanks(text));
  TextCursor cursor(lower);
  if (cursor.Accept("interval")) cursor.TakeAny(kSpaces);
  Duration sum;
  do {
    if (!AddAmount(cursor, sum)) return std::nullopt;
  } while (!cursor.done());
  return sum;
}

std::optional<int64_t> ParseInterval(std::string_view text, IntervalUnits units) {
  TextCursor cursor(TrimBlanks(text));
  const bool is_literal = cursor.AcceptInAnyCase("interval");
  cursor.TakeAny(kSpaces);
  const int sign = is_literal ? cursor.Sign() : 1;
  if (is_literal && !cursor.Accept('\'')) return std::nullopt;
  const std::optional<Int128> value = ReadFields(cursor, units);
  if (is_literal && !cursor.AcceptInAnyCase("' " + NameOf(units))) return std::nullopt;
  if (!value || !cursor.done()) return std::nullopt;
  return Within(units.first < kDay ? Range<Int128>{INT32_MIN, INT32_MAX}
                                   : Range<Int128>{INT64_MIN, INT64_MAX},
                sign * *value);
}

std::string SpellInterval(int64_t value, IntervalUnits units) {
  std::string text = value < 0 ? "-" : "";
  uint64_t rest = value < 0 ? -static_cast<uint64_t>(value) : value;
  for (IntervalUnit unit = units.first; unit <= units.last; unit = Next(unit)) {
    if (unit != units.first) text += SeparatorBefore(unit);
    text += fmt::format("{:0{}}", rest / LengthOf(unit), unit > kDay ? 2 : 1);
    rest %= LengthOf(unit);
  }
  if (units.last == kSecond) text += Fraction(static_cast<int64_t>(rest));
  return fmt::format("INTERVAL '{}' {}", text, NameOf(units));
}

std::string SpellInterval(const CalendarInterval& value) {
  const int64_t micros = value.nanos / 1000;
  std::vector<std::string> parts;
  const auto add = [&](int64_t count, std::string_view unit) {
    if (count != 0) parts.push_back(fmt::format("{} {}", count, unit));
  };
  add(value.months / 12, "years");
  add(value.months % 12, "months");
  add(value.days, "days");
  add(micros / kMicrosPerHour, "hours");
  add(micros / kMicrosPerMinute % 60, "minutes");
  if (const int64_t rest = std::abs(micros % kMicrosPerMinute); rest != 0 || parts.empty()) {
    parts.push_back(fmt::format("{}{}{} seconds", micros < 0 ? "-" : "", rest / kMicrosPerSecond,
                                Fraction(rest % kMicrosPerSecond)));
  }
  return fmt::to_string(fmt::join(parts, " "));
}

}  // namespace riffle
