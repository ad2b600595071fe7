#include "report/wording.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/byte_size.h"

namespace riffle::report {
namespace {

/// Host names that differ only in a number of so many digits.
struct NamePattern {
  std::string before;
  std::string after;
  size_t digits = 0;

  auto operator<=>(const NamePattern&) const = default;
};

}  // namespace

std::string Counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", GroupDigits(count), noun, count == 1 ? "" : "s");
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
  return FormatDuration(seconds);
}

std::string Percent(double share) {
  return share > 0 && share < 0.005 ? "<1%" : fmt::format("{:.0f}%", share * 100);
}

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
      for (++next; next != numbers.end() && *next == last + 1; ++next) ++last;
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

double Median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace riffle::report
