#include "columns/time_zone.h"

#include <chrono>
#include <stdexcept>

#include "columns/civil_time.h"
#include "columns/text_cursor.h"

namespace riffle {
namespace {

std::string_view WithoutAbbreviation(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kRegions = {
      {"ACT", "Australia/Darwin"},
      {"AET", "Australia/Sydney"},
      {"AGT", "America/Argentina/Buenos_Aires"},
      {"ART", "Africa/Cairo"},
      {"AST", "America/Anchorage"},
      {"BET", "America/Sao_Paulo"},
      {"BST", "Asia/Dhaka"},
      {"CAT", "Africa/Harare"},
      {"CNT", "America/St_Johns"},
      {"CST", "America/Chicago"},
      {"CTT", "Asia/Shanghai"},
      {"EAT", "Africa/Addis_Ababa"},
      {"ECT", "Europe/Paris"},
      {"EST", "-05:00"},
      {"HST", "-10:00"},
      {"IET", "America/Indiana/Indianapolis"},
      {"IST", "Asia/Kolkata"},
      {"JST", "Asia/Tokyo"},
      {"MIT", "Pacific/Apia"},
      {"MST", "-07:00"},
      {"NET", "Asia/Yerevan"},
      {"NST", "Pacific/Auckland"},
      {"PLT", "Asia/Karachi"},
      {"PNT", "America/Phoenix"},
      {"PRT", "America/Puerto_Rico"},
      {"PST", "America/Los_Angeles"},
      {"SST", "Pacific/Guadalcanal"},
      {"VST", "Asia/Ho_Chi_Minh"}};
  const auto found = name.size() == 3 ? kRegions.find(name) : kRegions.end();
  return found == kRegions.end() ? name : found->second;
}

std::optional<int64_t> ParseOffset(std::string_view name) {
  if (name == "Z") return 0;
  TextCursor text(name);
  if ((text.Accept("UTC") || text.Accept("UT") || text.Accept("GMT")) && text.done()) return 0;
  const bool is_negative = text.Accept('-');
  if (!is_negative && !text.Accept('+')) return std::nullopt;
  const size_t digits = text.CountDigits();
  const std::optional<int64_t> hours = text.Number(1, 2);
  if (!hours || (digits > 2 && digits % 2 != 0)) return std::nullopt;
  int64_t offset = *hours * kMicrosPerHour;
  for (const int64_t unit : {kMicrosPerMinute, kMicrosPerSecond}) {
    if (digits <= 2 ? !text.Accept(':') : text.done()) break;
    const std::optional<int64_t> count = text.Number(1, 2);
    if (!count || *count > 59) return std::nullopt;
    offset += *count * unit;
  }
  if (!text.done() || offset > 18 * kMicrosPerHour) return std::nullopt;
  return is_negative ? -offset : offset;
}

}  // namespace

std::optional<TimeZone> TimeZone::Find(std::string_view name) {
  name = WithoutAbbreviation(name);
  TimeZone zone;
  if (const std::optional<int64_t> offset = ParseOffset(name)) {
    zone.fixed_offset_ = *offset;
    return zone;
  }
  try {
    zone.region_ = std::chrono::locate_zone(name);
    return zone;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

int64_t TimeZone::OffsetAt(int64_t instant) {
  if (region_ == nullptr) return fixed_offset_;
  // No clock changed before 1570, and from 2370 on the rules repeat as the calendar does.
  constexpr int64_t kCycle = kDaysPer400Years * 86'400;
  int64_t second = std::max(FloorDiv(instant, kMicrosPerSecond), -kCycle);
  if (second > kCycle) second = kCycle + second % kCycle;
  auto span = spans_by_end_.upper_bound(second);
  if (span == spans_by_end_.end() || span->second.begin > second) {
    const std::chrono::sys_info info =
        static_cast<const std::chrono::time_zone*>(region_)->get_info(
            std::chrono::sys_seconds(std::chrono::seconds(second)));
    span = spans_by_end_
               .insert_or_assign(info.end.time_since_epoch().count(),
                                 Span{info.begin.time_since_epoch().count(), info.offset.count()})
               .first;
  }
  return span->second.offset * kMicrosPerSecond;
}

int64_t TimeZone::OffsetAtLocal(int64_t reading) {
  reading = std::clamp(reading, INT64_MIN + kMicrosPerDay, INT64_MAX - kMicrosPerDay);
  const int64_t before = OffsetAt(reading - kMicrosPerDay);
  const int64_t after = OffsetAt(reading + kMicrosPerDay);
  if (before == after || OffsetAt(reading - before) == before) return before;
  return OffsetAt(reading - after) == after ? after : before;
}

}  // namespace riffle
