#include "columns/datetime_pattern.h"

#include <array>
#include <charconv>

#include "base/error.h"
#include "columns/civil_time.h"
#include "columns/datetime_words.h"
#include "columns/text_cursor.h"

namespace riffle {
namespace {

using namespace datetime_words;

bool IsAllowed(char letter, size_t count) {
  const auto among = [&](std::string_view letters) { return letters.contains(letter); };
  if (among("aF")) return count == 1;
  if (among("dhHkKms")) return count <= 2;
  if (among("GMLEQqz")) return count <= 4;
  if (among("XxZ")) return count <= 5;
  if (letter == 'O') return count == 1 || count == 4;
  if (letter == 'V') return count == 2;
  return count <= (letter == 'D' ? 3 : letter == 'y' ? 6 : letter == 'S' ? 9 : 0);
}

void AppendPadded(int64_t value, int width, ByteWriter& out) {
  if (width == 2 && value >= 0 && value < 100) {
    const auto small = static_cast<uint32_t>(value);
    return out.Put(
        std::array{static_cast<char>('0' + small / 10), static_cast<char>('0' + small % 10)});
  }
  std::array<char, 20> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), value).ptr;
  for (auto size = end - digits.data(); size < width; ++size) out.Append('0');
  out.Append({digits.data(), end});
}

void AppendYear(int64_t year, int count, ByteWriter& out) {
  if (count == 2) return AppendPadded(std::abs(year) % 100, 2, out);
  if (count == 4 && year >= 0 && year < 10'000) {
    AppendPadded(year / 100, 2, out);
    return AppendPadded(year % 100, 2, out);
  }
  const size_t digits = fmt::formatted_size("{}", year);
  if (year < 0 || (count >= 4 && digits > count)) out.Append(year < 0 ? '-' : '+');
  AppendPadded(std::abs(year), count, out);
}

}  // namespace

DatetimePattern::DatetimePattern(std::string_view pattern) {
  constexpr size_t kDeepest = 16;
  const auto refuse = [&](std::string_view why) {
    Fail("the datetime pattern '{}' {}", Printable(pattern), why);
  };
  std::vector<size_t> open;
  const auto close = [&] {
    parts_[open.back()].count = static_cast<int>(parts_.size() - open.back() - 1);
    open.pop_back();
    parts_.push_back({']'});
  };
  bool is_quoted = false;
  for (TextCursor text(pattern); !text.done();) {
    const char letter = text.rest()[0];
    if (letter == '\'' && !text.rest().starts_with("''")) {
      is_quoted = !is_quoted;
      text.Take(1);
    } else if (!is_quoted && std::isalpha(static_cast<unsigned char>(letter)) != 0) {
      const std::string_view run = text.TakeAny({&letter, 1});
      if (!IsAllowed(letter, run.size())) refuse(fmt::format("cannot have \"{}\"", run));
      parts_.push_back({letter, static_cast<int>(run.size())});
    } else if (!is_quoted && text.Accept('[')) {
      if (open.size() == kDeepest) refuse(fmt::format("nests more than {} brackets", kDeepest));
      open.push_back(parts_.size());
      parts_.push_back({'['});
    } else if (!is_quoted && text.Accept(']')) {
      if (open.empty()) refuse("has a ] without a [");
      close();
    } else {
      if (!is_quoted && (letter == '#' || letter == '{' || letter == '}')) {
        refuse(fmt::format("must have {} in quotes", letter));
      }
      if (parts_.empty() || parts_.back().letter != 0) parts_.push_back({});
      parts_.back().text += text.Take(letter == '\'' ? 2 : 1)[0];
    }
  }
  if (is_quoted) refuse("has an open quote");
  while (!open.empty()) close();
}

void DatetimePattern::Format(int64_t micros, ByteWriter& out) const {
  const int64_t days = FloorDiv(micros, kMicrosPerDay);
  const int64_t time = FloorMod(micros, kMicrosPerDay);
  const int64_t hour = time / kMicrosPerHour;
  const CivilDate date = CivilFromDays(days);
  const bool is_before_era = date.year <= 0 && std::ranges::contains(parts_, 'G', &Part::letter);
  for (const Part& part : parts_) {
    const auto number = [&](int64_t value) { AppendPadded(value, part.count, out); };
    switch (part.letter) {
      case 0:
      case '[':
      case ']':
        part.text.size() == 1 ? out.Append(part.text[0]) : out.Append(part.text);
        break;
      case 'G':
        out.Append((part.count == 4 ? kFullEras : kEras)[date.year > 0]);
        break;
      case 'y':
        AppendYear(is_before_era ? 1 - date.year : date.year, part.count, out);
        break;
      case 'Q':
      case 'q':
        if (part.count == 3) out.Append('Q');
        part.count == 4 ? out.Append(kQuarters[(date.month - 1) / 3])
                        : AppendPadded((date.month + 2) / 3, part.count % 3, out);
        break;
      case 'M':
      case 'L':
        part.count > 2 ? out.Append(NameAt(kMonths, date.month - 1, part)) : number(date.month);
        break;
      case 'E':
        out.Append(NameAt(kWeekdays, Weekday(days), part));
        break;
      case 'a':
        out.Append(kHalves[hour / 12]);
        break;
      case 'S':
        AppendPadded(time % kMicrosPerSecond * 1000, 9, out);
        out.Commit(out.data() + out.size() - (9 - part.count));
        break;
        // clang-format off
      case 'd': number(date.day); break;
      case 'D': number(DayOfYear(days)); break;
      case 'F': number((date.day - 1) / 7 + 1); break;
      case 'H': number(hour); break;
      case 'k': number(hour == 0 ? 24 : hour); break;
      case 'K': number(hour % 12); break;
      case 'h': number((hour + 11) % 12 + 1); break;
      case 'm': number(time / kMicrosPerMinute % 60); break;
      case 's': number(time / kMicrosPerSecond % 60); break;
      // clang-format on
      default:
        out.Append(UtcAs(part));
    }
  }
}

}  // namespace riffle
