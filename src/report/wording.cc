#include "report/wording.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/byte_size.h"

namespace riffle::report {
namespace {

std::string ThreeDigits(double value) {
  return value < 999.5 ? fmt::format("{:.3g}", value) : fmt::format("{:.0f}", value);
}

std::string Scaled(double value, double step, std::span<const char* const> units) {
  size_t unit = 0;
  for (; value >= step - 0.5 && unit + 1 < units.size(); ++unit) value /= step;
  return ThreeDigits(unit == 0 ? std::round(value) : value) + units[unit];
}

/// Host names that differ only in a number of so many digits.
struct NamePattern {
  std::string before;
  std::string after;
  size_t digits = 0;

  auto operator<=>(const NamePattern&) const = default;
};

}  // namespace

std::string Counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string Amount(double value) {
  return Scaled(value, 1000, std::array{"", "k", "M", "G", "T", "P"});
}

std::string Bytes(double bytes) {
  std::string text = FormatByteSize(static_cast<int64_t>(std::min(bytes, 0x1p62)));
  return text.insert(text.find_first_of("KMGTB"), " ");
}

std::string Rate(double bytes_per_second) { return Bytes(bytes_per_second) + "/s"; }

std::string Duration(double seconds) {
  if (seconds == 0) return "0 s";
  if (seconds < 0.00095) return "<1 ms";
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", seconds * 1000);
  if (seconds < 119.5) return ThreeDigits(seconds) + " s";
  const bool has_hours = seconds >= 7200;
  const int64_t small = std::llround(has_hours ? seconds / 60 : seconds);
  const std::string large = fmt::format("{} {}", small / 60, has_hours ? "h" : "min");
  if (small % 60 == 0) return large;
  return fmt::format("{} {} {}", large, small % 60, has_hours ? "min" : "s");
}

std::string Percent(double share) { return fmt::format("{:.0f}%", share * 100); }

std::string Ratio(double ratio) {
  return fmt::format("{:.{}f}", ratio, ratio < 1.5 ? 2 : ratio < 10 ? 1 : 0);
}

std::string HostList(std::vector<std::string> hosts) {
  constexpr size_t kMostRuns = 6;
  constexpr size_t kMostDigits = 9;
  constexpr const char* kDigits = "0123456789";
  std::map<NamePattern, std::set<int>> patterns;
  for (std::string& host : hosts) {
    const size_t end = host.find_last_of(kDigits, host.find('.')) + 1;
    const size_t begin = end == 0 ? 0 : host.find_last_not_of(kDigits, end - 1) + 1;
    if (begin == end || end - begin > kMostDigits) {
      patterns[{std::move(host)}].insert(0);
    } else {
      patterns[{host.substr(0, begin), host.substr(end), end - begin}].insert(
          std::stoi(host.substr(begin, end - begin)));
    }
  }
  std::vector<std::string> names;
  size_t listed_runs = 0;
  size_t unlisted_hosts = 0;
  for (const auto& [pattern, numbers] : patterns) {
    std::vector<std::string> runs;
    auto next = numbers.begin();
    for (; next != numbers.end() && listed_runs < kMostRuns; ++listed_runs) {
      const int first = *next;
      int last = first;
      while (++next != numbers.end() && *next == last + 1) ++last;
      runs.push_back(fmt::format("{:0{}}", first, pattern.digits));
      if (last > first) runs.back() += fmt::format("-{:0{}}", last, pattern.digits);
    }
    unlisted_hosts += std::distance(next, numbers.end());
    if (runs.empty()) continue;
    const std::string number = numbers.size() > 1   ? fmt::format("[{}]", fmt::join(runs, ","))
                               : pattern.digits > 0 ? runs[0]
                                                    : "";
    names.push_back(fmt::format("{}{}{}", pattern.before, number, pattern.after));
  }
  return fmt::format("{}{}", fmt::join(names, ","),
                     unlisted_hosts > 0 ? fmt::format(" and {} more", unlisted_hosts) : "");
}

std::string Shortened(std::string_view text, size_t most) {
  size_t characters = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool starts_character = (text[i] & 0xC0) != 0x80;
    if (starts_character && ++characters > most) return fmt::format("{}…", text.substr(0, i));
  }
  return std::string(text);
}

double Median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace riffle::report
