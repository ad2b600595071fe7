#include "exec/explain.h"

#include <fmt/format.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "base/readable.h"

namespace riffle {
namespace {

std::string Time(double seconds) {
  return seconds < 1 ? fmt::format("{:.1f} ms", 1000 * seconds) : fmt::format("{:.2f} s", seconds);
}

/// Figures stand to the left of the tree, where no name can push them out of line.
class StageTable {
 public:
  StageTable(int first_stage, bool has_run) : first_stage_(first_stage) {
    headings_ = {"est. rows"};
    if (has_run) headings_.insert(headings_.end(), {"true rows", "time"});
  }

  void Add(int number, const StageOutline& stage, const StageTotals* totals) {
    if (!lines_.empty()) lines_.emplace_back();
    lines_.push_back({{}, fmt::format("stage {}: {}", number, Printable(stage.name))});
    if (stage.restored) return lines_.push_back({{}, "  restored from the checkpoint"});
    if (totals != nullptr) lines_.push_back({{}, Summary(*totals)});
    lines_.push_back({headings_, ""});
    figures_ = totals != nullptr ? totals->operators.data() : nullptr;
    AddTree(stage.sink, "", "");
  }

  std::string Text() const {
    std::vector<size_t> widths(headings_.size());
    for (const Line& line : lines_) {
      for (size_t i = 0; i < line.cells.size(); ++i) {
        widths[i] = std::max(widths[i], line.cells[i].size());
      }
    }
    std::string text;
    for (const Line& line : lines_) {
      for (size_t i = 0; i < line.cells.size(); ++i) {
        text += fmt::format("  {:>{}}", line.cells[i], widths[i]);
      }
      if (!line.cells.empty() && !line.text.empty()) text += "  ";
      text += line.text;
      text += '\n';
    }
    return text;
  }

 private:
  struct Line {
    std::vector<std::string> cells;
    std::string text;
  };

  static std::string Summary(const StageTotals& totals) {
    return fmt::format("  {}, {} of CPU; {} rows in, {} out; {} sent, {} spilled",
                       Time(totals.seconds), Time(totals.cpu_seconds), totals.counters[kRowsIn],
                       totals.counters[kRowsOut], FormatByteSize(totals.counters[kBytesSent]),
                       FormatByteSize(totals.counters[kBytesSpilled]));
  }

  /// `branch` goes before the operator's own line, and `stem` before all below it.
  void AddTree(const Operator& step, const std::string& branch, const std::string& stem) {
    const std::vector<std::string> blanks(headings_.size());
    const OperatorFigures* figures = figures_ != nullptr ? figures_++ : nullptr;
    if (step.stage) {
      return lines_.push_back(
          {blanks, fmt::format("{}from stage {}", branch, *step.stage - first_stage_ + 1)});
    }
    std::vector<std::string> cells = {step.estimated_rows ? GroupDigits(*step.estimated_rows) : ""};
    if (figures != nullptr) {
      const bool gives_none = branch.empty() && figures->rows == 0;  // As sinks that only look.
      cells.push_back(gives_none ? "" : GroupDigits(figures->rows));
      cells.push_back(Time(figures->seconds));
    }
    lines_.push_back({cells, branch + Printable(step.name)});
    for (const std::string& detail : step.details) {
      const char* line_down = step.inputs.empty() ? "  " : "│ ";
      lines_.push_back({blanks, fmt::format("{}{} {}", stem, line_down, Printable(detail))});
    }
    for (const auto& input : step.inputs) {
      const bool is_last = &input == &step.inputs.back();
      AddTree(*input, stem + (is_last ? "└─ " : "├─ "), stem + (is_last ? "   " : "│  "));
    }
  }

  int first_stage_;
  std::vector<std::string> headings_;
  std::vector<Line> lines_;
  const OperatorFigures* figures_ = nullptr;  // The next operator's.
};

}  // namespace

std::string DescribeStages(std::span<const StageOutline> stages, int first,
                           std::span<const StageTotals> totals) {
  StageTable table(first, !totals.empty());
  for (int i = 0; i < std::ssize(stages); ++i) {
    table.Add(i + 1, stages[i], totals.empty() ? nullptr : &totals[i]);
  }
  return table.Text();
}

}  // namespace riffle
