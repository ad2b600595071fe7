#include <algorithm>

#include "report/charts.h"
#include "report/spread.h"
#include "report/wording.h"

namespace riffle::report {
namespace {

constexpr int kRowHeight = 52;  // As in the style sheet.
constexpr double kMargin = 16;
constexpr double kLaneWidth = 24;
constexpr double kWidestLanes = 72;

/// Each stage's lane, which its edges run down until the last stage that reads it.
std::vector<size_t> LanesOf(const std::vector<Stage>& stages) {
  std::vector<size_t> last_reader(stages.size());
  for (const Stage& stage : stages) {
    for (const size_t input : stage.inputs) last_reader[input] = stage.index;
  }
  std::vector<size_t> lanes;
  std::vector<size_t> busy_until;
  for (const Stage& stage : stages) {
    const size_t lane =
        std::ranges::find_if(busy_until, [&](size_t end) { return end <= stage.index; }) -
        busy_until.begin();
    if (lane == busy_until.size()) busy_until.emplace_back();
    busy_until[lane] = last_reader[stage.index];
    lanes.push_back(lane);
  }
  return lanes;
}

Html Graph(const JobProfile& job) {
  const std::vector<size_t> lanes = LanesOf(job.stages);
  const auto last_lane = static_cast<double>(std::ranges::max(lanes));
  const double lane_width = std::min(kLaneWidth, kWidestLanes / std::max(last_lane, 1.0));
  const auto x = [&](size_t stage) { return kMargin + lanes[stage] * lane_width; };
  const auto y = [](size_t stage) { return stage * kRowHeight + kRowHeight / 2; };
  Html edges;
  Html nodes;
  for (const Stage& stage : job.stages) {
    const size_t to = stage.index;
    for (const size_t from : stage.inputs) {
      edges.Add("M{:.0f} {}V{}", x(from), y(from), y(to) - kRowHeight * 3 / 4);
      edges.Add("Q{:.0f} {} {:.0f} {}", x(from), y(to), x(to), y(to));
    }
    nodes.Add(
        R"(<g class="{}"><circle cx="{:.0f}" cy="{}" r="13"/><text x="{:.0f}" y="{}">{}</text></g>)",
        job.failed_stage == to ? "failed"
        : stage.restored       ? "restored"
                               : "",
        x(to), y(to), x(to), y(to) + 4, to + 1);
  }
  return Html::Of(R"(<svg width="{:.0f}" height="{}" role="img" aria-label="Stage graph">)"
                  R"(<path d="{}"/>{}</svg>)",
                  2 * kMargin + last_lane * lane_width, job.stages.size() * kRowHeight, edges,
                  nodes);
}

Html Figures(const JobProfile& job, const Stage& stage) {
  Html figures;
  if (job.failed_stage == stage.index) figures.Add(R"(<b class="bad">failed</b> · )");
  if (job.statements.size() > 1 && stage.statement) {
    figures.Add("statement {} · ", *stage.statement + 1);
  }
  if (stage.restored) {
    figures.Add("restored from the checkpoint");
    return figures;
  }
  const Spread rows(stage.ByRank(&RankWork::rows_in));
  const double rows_out = stage.Total(&RankWork::rows_out);
  figures.Add("{} {}", FormatCount(rows.total),
              rows_out > 0 ? fmt::format("→ {} rows", FormatCount(rows_out)) : "rows in");
  // A stage that holds rows stops wherever memory is full.
  if (!stage.name.ends_with("> hold") && rows.is_skewed() && rows.most >= Spread::kNotableRows) {
    figures.Add(R"( · <b class="bad">skew {}×</b>)", Ratio(rows.ratio()));
  }
  if (const double spilled = stage.Total(&RankWork::bytes_spilled); spilled > 0) {
    figures.Add(R"( · <b class="warn">{} spilled</b>)", Bytes(spilled));
  }
  if (const double sent = stage.Total(&RankWork::bytes_sent); sent > 0) {
    figures.Add(" · {} sent", Bytes(sent));
  }
  return figures;
}

}  // namespace

Html DrawStageGraph(const JobProfile& job, const std::vector<bool>& is_detailed) {
  constexpr size_t kLongestName = 160;
  if (job.stages.empty()) return {};
  const double longest = std::ranges::max_element(job.stages, {}, &Stage::seconds)->seconds;
  Html rows;
  for (const Stage& stage : job.stages) {
    Html name = Html::Text(CutToWidth(stage.name, kLongestName));
    if (is_detailed[stage.index]) {
      name = Html::Of(R"(<a href="#stage-{}">{}</a>)", stage.index + 1, name);
    }
    rows.Add(R"(<li id="row-{}"><div><p>{}</p><small>{}</small></div>)"
             R"(<div class="time">{}<i style="width:{:.0f}%"></i></div></li>)",
             stage.index + 1, name, Figures(job, stage),
             stage.restored ? "" : Duration(stage.seconds),
             longest > 0 ? 100 * stage.seconds / longest : 0);
  }
  return Html::Of(R"(<figure class="graph"><div>{}<ol>{}</ol></div>{}</figure>)", Graph(job), rows,
                  job.has_inputs || job.stages.size() == 1
                      ? Html()
                      : Html::Of("<p>This profile gives only the order of the stages.</p>"));
}

}  // namespace riffle::report
