#include "base/error.h"
#include "columns/civil_time.h"
#include "columns/datetime_words.h"
#include "columns/text_cursor.h"
#include "columns/time_zone.h"

namespace riffle {
namespace {

using namespace datetime_words;

bool IsNumeric(const Part& part) {
  return std::string_view("ydDhHkKmsS").contains(part.letter) ||
         ((part.letter == 'M' || part.letter == 'L') && part.count <= 2);
}

/// What has been read so far, and what is left.
struct Reading {
  static constexpr int64_t kUnset = INT64_MIN;
  enum Field {
    kEra,
    kYear,
    kMonth,
    kDay,
    kDayOfYear,
    kHalf,
    kHour12,
    kHour,
    kMinute,
    kSecond,
    kMicro
  };

  explicit Reading(std::string_view all) : text(all) { fields.fill(kUnset); }

  /// A field that is given twice must be the same both times.
  bool Set(Field field, std::optional<int64_t> value) {
    if (!value || (fields[field] != kUnset && fields[field] != *value)) return false;
    fields[field] = *value;
    return true;
  }
  bool Has(Field field) const { return fields[field] != kUnset; }
  int64_t Get(Field field, int64_t otherwise) const {
    return Has(field) ? fields[field] : otherwise;
  }

  TextCursor text;
  std::array<int64_t, kMicro + 1> fields{};
  std::string_view zone;
};

std::optional<int64_t> ReadName(TextCursor& text, Names names, const Part& part, int first) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (text.AcceptInAnyCase(NameAt(names, i, part))) return first + i;
  }
  return std::nullopt;
}

/// Reads the number of parts[0]. One of open width leaves digits for the numbers right after it.
std::optional<int64_t> ReadNumber(TextCursor& text, std::span<const Part> parts) {
  const Part& part = parts[0];
  if (part.count == 2 && part.letter != 'D') return text.Number(2, 2);
  int64_t most = static_cast<int64_t>(text.CountDigits());
  for (size_t i = 1; i < parts.size() && IsNumeric(parts[i]); ++i) most -= parts[i].count;
  return text.Number(part.count, std::clamp<int64_t>(most, part.count, 9));
}

std::optional<int64_t> ReadYear(TextCursor& text, std::span<const Part> parts) {
  const int count = parts[0].count;
  const bool has_plus = count >= 4 && text.Accept('+');
  const bool is_negative = count != 2 && !has_plus && text.Accept('-');
  const size_t before = text.rest().size();
  const std::optional<int64_t> year = ReadNumber(text, parts);
  const bool is_long = count >= 4 && before - text.rest().size() > count;
  if (!year || (!is_negative && is_long != has_plus)) return std::nullopt;
  return count == 2 ? 2000 + *year : is_negative ? -*year : *year;
}

bool ReadZone(Reading& reading, const Part& part) {
  TextCursor& text = reading.text;
  const std::string_view start = text.rest();
  const bool is_named = part.letter == 'V' || part.letter == 'z';
  if (is_named || part.letter == 'O' || (part.letter == 'Z' && part.count == 4)) {
    text.TakeAny("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz/_+-:0123456789");
  } else if (!(UtcAs(part) == "Z" && text.Accept('Z'))) {
    if (!(text.Accept('+') || text.Accept('-')) || !text.Number(2, 2)) return false;
    const bool has_colons = part.count == 5 || (part.count == 3 && part.letter != 'Z');
    const auto read_field = [&] { return (!has_colons || text.Accept(':')) && text.Number(2, 2); };
    if (!read_field() && (part.count > 1 || part.letter == 'Z')) return false;
    if (part.count >= 4) read_field();
  }
  reading.zone = start.substr(0, start.size() - text.rest().size());
  return !reading.zone.empty();
}

bool ReadPart(Reading& reading, std::span<const Part> parts) {
  using enum Reading::Field;
  const Part& part = parts[0];
  TextCursor& text = reading.text;
  const auto number = [&](int least, int most) -> std::optional<int64_t> {
    const std::optional<int64_t> value = ReadNumber(text, parts);
    return value >= least && value <= most ? value : std::nullopt;
  };
  const auto on_dial = [&](int hours) {
    const std::optional<int64_t> value = number(1, hours);
    return value == hours ? 0 : value;
  };
  switch (part.letter) {
    case 0:
      return text.AcceptInAnyCase(part.text);
    case 'G':
      return reading.Set(kEra, ReadName(text, part.count == 4 ? kFullEras : kEras, part, 0));
    case 'y':
      return reading.Set(kYear, ReadYear(text, parts));
    case 'M':
    case 'L':
      return reading.Set(kMonth, part.count > 2 ? ReadName(text, kMonths, part, 1) : number(1, 12));
    case 'd':
      return reading.Set(kDay, number(1, 31));
    case 'D':
      return reading.Set(kDayOfYear, number(1, 366));
    case 'a':
      return reading.Set(kHalf, ReadName(text, kHalves, part, 0));
    case 'h':
      return reading.Set(kHour12, on_dial(12));
    case 'K':
      return reading.Set(kHour12, number(0, 11));
    case 'k':
      return reading.Set(kHour, on_dial(24));
    case 'H':
      return reading.Set(kHour, number(0, 23));
    case 'm':
      return reading.Set(kMinute, number(0, 59));
    case 's':
      return reading.Set(kSecond, number(0, 59));
    case 'S':
      return text.CountDigits() > 0 && reading.Set(kMicro, text.Micros(part.count));
    default:
      return ReadZone(reading, part);
  }
}

/// The `count` of a '[' is how many parts lie within it.
bool ReadParts(Reading& reading, std::span<const Part> parts) {
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].letter == '[') {
      Reading trial = reading;
      if (ReadParts(trial, parts.subspan(i + 1, parts[i].count))) reading = trial;
      i += parts[i].count;
    } else if (parts[i].letter != ']' && !ReadPart(reading, parts.subspan(i))) {
      return false;
    }
  }
  return true;
}

std::optional<int64_t> TimeOf(Reading& reading) {
  using enum Reading::Field;
  const int64_t year =
      reading.Get(kEra, 1) == 0 ? 1 - reading.Get(kYear, 1) : reading.Get(kYear, 1970);
  if (reading.Has(kDayOfYear)) {
    const CivilDate date =
        CivilFromDays(DaysFromCivil({year, 1, 1}) + reading.Get(kDayOfYear, 1) - 1);
    if (date.year != year || !reading.Set(kMonth, date.month) || !reading.Set(kDay, date.day)) {
      return std::nullopt;
    }
  }
  const CivilDate date{year, static_cast<int>(reading.Get(kMonth, 1)),
                       static_cast<int>(reading.Get(kDay, 1))};
  const int64_t hour = reading.Get(kHour, reading.Get(kHalf, 0) * 12 + reading.Get(kHour12, 0));
  if (!IsValidDate(date) || !reading.Set(kHalf, hour / 12) || !reading.Set(kHour12, hour % 12)) {
    return std::nullopt;
  }
  return MicrosOf(DaysFromCivil(date),
                  hour * kMicrosPerHour + reading.Get(kMinute, 0) * kMicrosPerMinute +
                      reading.Get(kSecond, 0) * kMicrosPerSecond + reading.Get(kMicro, 0));
}

}  // namespace

std::optional<int64_t> DatetimePattern::Parse(std::string_view text, bool apply_zone) const {
  Reading reading(text);
  if (!ReadParts(reading, parts_) || !reading.text.done()) return std::nullopt;
  const std::optional<int64_t> time = TimeOf(reading);
  if (!time || reading.zone.empty()) return time;
  std::optional<TimeZone> zone = TimeZone::Find(reading.zone);
  if (!zone) return std::nullopt;
  return apply_zone ? MicrosOf(0, __int128_t{*time} - zone->OffsetAtLocal(*time)) : time;
}

void DatetimePattern::CheckParsable() const {
  for (const Part& part : parts_) {
    if (std::string_view("EFqQ").contains(part.letter)) {
      Fail("the letter {} of a datetime pattern is only for formatting", part.letter);
    }
  }
}

}  // namespace riffle
