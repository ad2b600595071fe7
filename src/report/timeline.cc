#include <algorithm>
#include <cmath>
#include <span>

#include "base/byte_size.h"
#include "report/charts.h"
#include "report/wording.h"

namespace riffle::report {
namespace {

constexpr double kWidth = 2000;
constexpr int64_t kMostRows = 40;
constexpr int64_t kMostLabels = 16;

constexpr std::array<const char*, kActivities> kClasses = {"compute", "io", "exchange", "waiting"};
constexpr std::array<const char*, kActivities> kLabels = {"compute", "file I/O", "exchange",
                                                          "waiting"};

using Column = std::span<const Stage>;
using Seconds = std::array<double, kActivities>;

double EndOf(const Stage& stage) { return stage.start_seconds + stage.seconds; }

/// Short stages are drawn together with their neighbours.
std::vector<Column> ColumnsOf(const JobProfile& job, double span) {
  constexpr size_t kManyStages = 30;
  const double narrow = span * (job.stages.size() > kManyStages ? 0.07 : 0.02);
  std::vector<Column> columns;
  for (const Stage& stage : job.stages) {
    if (!columns.empty() && EndOf(stage) - columns.back()[0].start_seconds < narrow) {
      columns.back() = {columns.back().data(), columns.back().size() + 1};
    } else {
      columns.emplace_back(&stage, 1);
    }
  }
  return columns;
}

/// The times of the rank that waited least, of `count` from `first`.
Seconds BusiestIn(Column column, size_t first, size_t count) {
  const auto work = [](const Seconds& s) { return s[kCompute] + s[kInputOutput] + s[kExchange]; };
  std::vector<Seconds> ranks(1);
  for (const Stage& stage : column) {
    for (size_t i = 0; i < count && first + i < stage.ranks.size(); ++i) {
      if (i == ranks.size()) ranks.emplace_back();
      std::ranges::transform(ranks[i], stage.ranks[first + i].activity_seconds, ranks[i].begin(),
                             std::plus());
    }
  }
  return std::ranges::max(ranks, {}, work);
}

Html Axis(double span) {
  constexpr int kMostTicks = 6;
  const double unit = span > 4 * 3600 ? 3600 : span > 240 ? 60 : 1;
  const double power = unit * std::pow(10, std::floor(std::log10(span / unit / kMostTicks)));
  double step = power;
  for (const int factor : {2, 5, 10}) {
    if (span / step > kMostTicks) step = power * factor;
  }
  step = std::max(step, 0.001);
  Html ticks;
  for (int tick = 0; tick * step < 0.94 * span; ++tick) {
    ticks.Add(R"(<span style="left:{:.2f}%">{}</span>)", 100 * tick * step / span,
              Duration(tick * step));
  }
  return ticks;
}

Html Bands(const JobProfile& job, const std::vector<Column>& columns, double span) {
  Html bands;
  for (const Column column : columns) {
    const size_t first = column.front().index + 1;
    const size_t last = column.back().index + 1;
    const double seconds = EndOf(column.back()) - column[0].start_seconds;
    const bool failed = job.failed_stage >= first - 1 && job.failed_stage < last;
    const std::string number =
        first == last ? std::to_string(first) : fmt::format("{}–{}", first, last);
    bands.Add(
        R"(<a href="#row-{}" class="{}" style="left:{:.2f}%;width:{:.2f}%" title="{}: {} ({}))"
        R"("><span>{}{}</span></a>)",
        first, failed ? "failed" : "", 100 * column[0].start_seconds / span, 100 * seconds / span,
        number, first == last ? CutToWidth(column[0].name, 100) : "short stages", Duration(seconds),
        Html::Of("<b>{}{}</b>", first, first == last ? "" : "–"),
        first == last && seconds > span / 8 ? " " + CutToWidth(column[0].name, 150) : "");
  }
  return bands;
}

Html Legend(const JobProfile& job, int64_t per_row) {
  Html keys;
  std::string note;
  if (job.timing == Timing::kByActivity) {
    Seconds totals{};
    double all = 0;
    for (const Stage& stage : job.stages) {
      for (const RankWork& rank : stage.ranks) {
        std::ranges::transform(totals, rank.activity_seconds, totals.begin(), std::plus());
      }
    }
    for (const double seconds : totals) all += seconds;
    for (size_t i = 0; i < kActivities; ++i) {
      keys.Add(R"(<span><i class="{}"></i>{} <b>{}</b></span>)", kClasses[i], kLabels[i],
               Percent(all > 0 ? totals[i] / all : 0));
    }
    note =
        "Within a stage, a bar shows the totals of a rank’s average thread, not their order. "
        "Gaps are start-up, planning and commits.";
  } else {
    keys.Add(R"(<span><i class="compute"></i>{}</span>)",
             job.timing == Timing::kWall ? "in a stage" : "processor time");
    note = "This profile does not tell compute, I/O, exchange and waiting apart.";
  }
  if (per_row > 1) note += fmt::format(" A line shows the busiest of {} ranks.", per_row);
  return Html::Of(R"(<div class="legend">{}</div><p>{}</p>)", keys, note);
}

}  // namespace

Html DrawTimeline(const JobProfile& job) {
  if (job.stages.empty() || job.ranks == 0) return {};
  double span = std::max(job.seconds, 0.001);
  for (const Stage& stage : job.stages) span = std::max(span, EndOf(stage));
  const std::vector<Column> columns = ColumnsOf(job, span);
  const auto ranks = static_cast<int64_t>(job.ranks);
  const int64_t per_row = CeilDiv(ranks, kMostRows);
  const int64_t rows = CeilDiv(ranks, per_row);
  const auto place = [&](double seconds) {
    return std::lround(std::min(seconds / span, 1.0) * kWidth);
  };

  std::array<Html, kActivities> paths;
  Html labels;
  const int64_t label_step = rows <= kMostLabels ? 1 : 4;
  for (int64_t row = 0; row < rows; ++row) {
    if (row % label_step == 0) {
      labels.Add(R"(<span style="top:{:.2f}%">{}{}</span>)", 100 * (row + 0.5) / rows,
                 row == 0 ? "rank " : "", row * per_row);
    }
    for (const Column column : columns) {
      double time = column[0].start_seconds;
      const Seconds seconds = BusiestIn(column, row * per_row, per_row);
      for (size_t i = 0; i < kActivities; ++i) {
        const int64_t left = place(time);
        time += seconds[i];
        if (place(time) > left) paths[i].Add("M{} {}H{}", left, row, place(time));
      }
    }
  }
  Html shapes;
  for (size_t i = 0; i < kActivities; ++i) {
    if (!paths[i].empty()) shapes.Add(R"(<path class="{}" d="{}"/>)", kClasses[i], paths[i]);
  }
  return Html::Of(
      R"(<figure class="timeline"><div class="bands">{}</div><div class="lanes">{})"
      R"(<svg viewBox="0 -.5 {} {}" preserveAspectRatio="none" style="height:{}px" role="img" )"
      R"(aria-label="Timeline of each rank">{}</svg></div><div class="axis">{}</div>{}</figure>)",
      Bands(job, columns, span), labels, kWidth, rows,
      rows * std::clamp<int64_t>(280 / rows, 7, rows > 4 ? 20 : 30), shapes, Axis(span),
      Legend(job, per_row));
}

}  // namespace riffle::report
