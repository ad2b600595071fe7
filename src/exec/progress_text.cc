#include "exec/progress_text.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "base/readable.h"

namespace riffle {
namespace {

/// A stage that has read all its rows may still have to write some.
int Percent(const Progress& progress) {
  return std::clamp(static_cast<int>(progress.share * 100), 0, 99);
}

struct Figure {
  std::string text;
  int importance;
};

std::vector<Figure> FiguresOf(const Progress& progress) {
  constexpr double kLeastSeconds = 0.3;  // A rate says little before that.
  constexpr double kMostSecondsLeft = 1e7;
  const bool has_pace = progress.stage_seconds >= kLeastSeconds;
  std::vector<Figure> figures = {{FormatCount(progress.rows) + " rows", 2}};
  if (has_pace) figures.push_back({FormatCount(progress.rows / progress.stage_seconds) + "/s", 0});
  if (progress.bytes_spilled > 0) {
    figures.push_back({FormatByteSize(progress.bytes_spilled) + " spilled", 1});
  }
  if (has_pace && progress.stage_seconds < progress.share * kMostSecondsLeft) {
    const double left = std::ceil(progress.stage_seconds * (1 / progress.share - 1));
    figures.push_back(
        {(left < 10 ? fmt::format("{:.0f} s", std::max(left, 1.0)) : FormatDuration(left)) +
             " left",
         3});
  }
  return figures;
}

std::string Join(const std::vector<Figure>& figures, std::string_view before_each) {
  std::string text;
  for (const Figure& figure : figures) text.append(before_each).append(figure.text);
  return text;
}

std::string Preparing(const Progress& progress) {
  return progress.stage == 0 ? "preparing" : fmt::format("stage {} is done", progress.stage);
}

}  // namespace

std::string ProgressBar(const Progress& progress, size_t columns) {
  constexpr size_t kShortestName = 10;
  const size_t room = columns - 1;
  if (progress.stage_name.empty()) {
    return CutToWidth(Preparing(progress) + "  " + FormatDuration(progress.job_seconds), room);
  }
  std::string line = fmt::format("stage {} ", progress.stage);
  const size_t cells = std::min<size_t>(columns / 7, 30);
  for (size_t cell = 0; cell < cells; ++cell) {
    line += cell + 0.5 < Percent(progress) / 100.0 * cells ? "█" : "░";
  }
  line += fmt::format(" {:>2}%", Percent(progress));
  std::vector<Figure> figures = FiguresOf(progress);
  while (!figures.empty() && DisplayWidth(line + Join(figures, "  ")) > room) {
    figures.erase(std::ranges::min_element(figures, {}, &Figure::importance));
  }
  line += Join(figures, "  ");
  if (DisplayWidth(line) + kShortestName < room) line += "  " + Printable(progress.stage_name);
  return CutToWidth(line, room);
}

std::string ProgressLine(const Progress& progress) {
  constexpr size_t kLongestName = 120;
  const std::string start = fmt::format("progress: {}, ", FormatDuration(progress.job_seconds));
  if (progress.stage_name.empty()) return start + Preparing(progress);
  return fmt::format("{}stage {} at {}%{}: {}", start, progress.stage, Percent(progress),
                     Join(FiguresOf(progress), ", "),
                     CutToWidth(Printable(progress.stage_name), kLongestName));
}

}  // namespace riffle
