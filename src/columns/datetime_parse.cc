#include "columns/datetime_parse.h"

#include "columns/civil_time.h"
#include "columns/text_cursor.h"
#include "columns/time_zone.h"

namespace riffle {
namespace {

/// Reads a year, a month or a day. Only a day may have more after it, past a space or a T.
std::optional<int64_t> ReadDays(TextCursor& text, size_t most_year_digits) {
  const int sign = text.Sign();
  const std::optional<int64_t> year = text.Number(4, most_year_digits);
  if (!year) return std::nullopt;
  CivilDate date{sign * *year, 1, 1};
  for (int* field : {&date.month, &date.day}) {
    if (text.done()) break;
    if (!text.Accept('-')) return std::nullopt;
    *field = static_cast<int>(text.Number(1, 2).value_or(0));
  }
  const bool ends_well = text.done() || text.rest()[0] == ' ' || text.rest()[0] == 'T';
  return ends_well && IsValidDate(date) ? std::optional(DaysFromCivil(date)) : std::nullopt;
}

/// Only seconds may have more after them.
std::optional<int64_t> ReadTime(TextCursor& text) {
  int64_t micros = 0;
  for (const int64_t unit : {kMicrosPerHour, kMicrosPerMinute, kMicrosPerSecond}) {
    if (unit != kMicrosPerHour && text.done()) break;
    if (unit != kMicrosPerHour && !text.Accept(':')) return std::nullopt;
    const std::optional<int64_t> count = text.Number(1, 2);
    if (!count || *count >= (unit == kMicrosPerHour ? 24 : 60)) return std::nullopt;
    micros += *count * unit;
  }
  return text.Accept('.') ? micros + text.Micros(SIZE_MAX) : micros;
}

}  // namespace

std::optional<int32_t> ParseSqlDate(std::string_view text) {
  TextCursor cursor(TrimBlanks(text));
  const std::optional<int64_t> days = ReadDays(cursor, 7);
  if (!days || *days != static_cast<int32_t>(*days)) return std::nullopt;
  return days;
}

std::optional<int64_t> ParseSqlTimestamp(std::string_view text, bool apply_zone) {
  TextCursor cursor(TrimBlanks(text));
  const std::optional<int64_t> days = ReadDays(cursor, 6);
  if (!days) return std::nullopt;
  const std::optional<int64_t> time = cursor.Take(1).empty() ? 0 : ReadTime(cursor);
  if (!time) return std::nullopt;
  const std::optional<int64_t> reading = MicrosOf(*days, *time);
  if (!reading || cursor.done()) return reading;
  std::optional<TimeZone> zone = TimeZone::Find(TrimBlanks(cursor.rest()));
  if (!zone) return std::nullopt;
  return apply_zone ? MicrosOf(*days, *time - zone->OffsetAtLocal(*reading)) : reading;
}

std::string_view TrimBlanks(std::string_view text) {
  const auto is_blank = [](unsigned char letter) { return letter <= ' ' || letter == 0x7F; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace riffle
