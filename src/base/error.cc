#include "base/error.h"

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <span>
#include <system_error>

#include <fmt/ranges.h>

#include "base/status_line.h"

namespace riffle {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const unsigned char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1]));
      diagonal =
          std::exchange(row[j], std::min({diagonal + (same ? 0 : 1), row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

void FailWithErrno(std::string_view action, std::string_view path) {
  const int code = errno;
  Fail("could not {} {}: {}{}", action, path, code == ENOSPC ? "disk full; " : "",
       std::generic_category().message(code));
}

void Check(const arrow::Status& status) {
  if (!status.ok()) throw Error(status.message());
}

std::string Suggest(std::string_view unknown, const std::vector<std::string>& known) {
  constexpr size_t kMostListed = 20;
  if (known.empty()) return "";
  const auto distance = [&](const std::string& name) { return EditDistance(unknown, name); };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= (unknown.size() + 1) / 3) {
    return fmt::format("; did you mean \"{}\"?", nearest);
  }
  const auto listed = std::span(known).first(std::min(known.size(), kMostListed));
  return fmt::format("; choose from {}{}", fmt::join(listed, ", "),
                     known.size() > kMostListed ? ", ..." : "");
}

std::string Printable(std::string_view text) {
  // fmt's debug form also escapes quotes and backslashes, which are harmless here.
  const std::string quoted = fmt::format("{:?}", text);
  std::string result;
  for (size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (quoted[i] == '\\' && (quoted[i + 1] == '"' || quoted[i + 1] == '\\')) ++i;
    result += quoted[i];
  }
  return result;
}

void PrintError(std::string_view message) {
  std::string text = "error: ";
  for (size_t end = message.find("\n  "); end != message.npos; end = message.find("\n  ")) {
    text += Printable(message.substr(0, end)) + '\n';
    message.remove_prefix(end + 1);
  }
  status_line::Print(text + Printable(message) + '\n');
}

void Warn(std::string_view message) { status_line::Print("warning: " + Printable(message) + '\n'); }

}  // namespace riffle
