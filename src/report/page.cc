#include "report/page.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>

#include <arrow/util/string.h>

#include "base/error.h"
#include "base/file.h"
#include "report/bar_chart.h"
#include "report/charts.h"
#include "report/findings.h"
#include "report/style.h"
#include "report/wording.h"

namespace riffle::report {
namespace {

constexpr size_t kMostDetailedStages = 12;
constexpr size_t kLongestLine = 600;
constexpr size_t kLongestText = 10'000;

constexpr std::array kOutcomeLabels = {"Succeeded", "Failed", "Stopped early", "Lost",
                                       "Unfinished"};

Html Section(const char* id, std::string_view title, const Html& body) {
  if (body.empty()) return {};
  return Html::Of("<section id=\"{}\"><h2>{}</h2>{}</section>\n", id, title, body);
}

Html Grid(std::initializer_list<Html> charts) {
  Html all;
  for (const Html& chart : charts) all += chart;
  return all.empty() ? all : Html::Of(R"(<div class="charts">{}</div>)", all);
}

Html Badge(Outcome outcome) {
  const auto index = static_cast<size_t>(outcome);
  return Html::Of(R"(<span class="badge {}">{}</span>)", kOutcomeNames[index],
                  kOutcomeLabels[index]);
}

std::string TitleOf(const JobProfile& job) {
  return job.command.size() > 1 ? "riffle " + CutToWidth(job.command[1], 40) : "riffle job";
}

std::string CommandLine(const JobProfile& job) {
  std::string line;
  for (const std::string& word : job.command) {
    const bool is_plain = word.find_first_of(" \t\n*?;|&<>()$\"") == std::string::npos;
    line += fmt::format("{0}{1}{2}{1}", line.empty() ? "" : " ",
                        is_plain               ? ""
                        : !word.contains('\'') ? "'"
                                               : "\"",
                        word);
  }
  return CutToWidth(line, kLongestLine);
}

/// Each rank's sum over the stages, or its largest value.
std::vector<double> OverStages(const JobProfile& job, Measure measure, bool sums = true) {
  std::vector<double> values(job.ranks);
  for (const Stage& stage : job.stages) {
    for (size_t rank = 0; rank < stage.ranks.size(); ++rank) {
      const double value = stage.ranks[rank].*measure;
      values[rank] = sums ? values[rank] + value : std::max(values[rank], value);
    }
  }
  return values;
}

double MostOf(const JobProfile& job, Measure measure) {
  double most = 0;
  for (const Stage& stage : job.stages) most = std::max(most, stage.Most(measure));
  return most;
}

Html Totals(const JobProfile& job) {
  Html tiles;
  const auto add = [&](const char* label, const std::string& value, const std::string& note) {
    tiles.Add("<div><dt>{}</dt><dd>{}<small>{}</small></dd></div>", label, value, note);
  };
  double seconds = 0;
  for (const Launch& launch : job.launches) seconds += launch.seconds;
  if (job.launches.size() > 1 || (job.stages.empty() && seconds > 0)) {
    add("Time", Duration(seconds),
        fmt::format("in {} launch{}", job.launches.size(), job.launches.size() > 1 ? "es" : ""));
  } else {
    add("Time", Duration(job.seconds), Duration(job.Total(&RankWork::cpu_seconds)) + " of CPU");
  }
  if (job.stages.empty()) return {};
  std::set<std::string> hosts(job.host_of_rank.begin(), job.host_of_rank.end());
  hosts.erase("");
  const auto threads = static_cast<int64_t>(job.stages.back().Total(&RankWork::threads));
  add("Ranks", GroupDigits(static_cast<int64_t>(job.ranks)),
      hosts.empty() || threads == 0
          ? ""
          : fmt::format("{}, {}", Counted(std::ssize(hosts), "host"), Counted(threads, "thread")));
  add("Rows written", FormatCount(job.Total(&RankWork::rows_written)),
      "after " + Counted(std::ssize(job.stages), "stage"));
  add("Sent", Bytes(job.Total(&RankWork::bytes_sent)), "between ranks");
  const double budget = MostOf(job, &RankWork::memory_budget_bytes);
  add("Peak memory", Bytes(MostOf(job, &RankWork::peak_memory_bytes)),
      budget > 0 ? fmt::format("of a rank’s {}", Bytes(budget)) : "on one rank");
  add("Spilled", Bytes(job.Total(&RankWork::bytes_spilled)), "to disk");
  return Html::Of(R"(<dl class="totals">{}</dl>)", tiles);
}

Html Header(const JobProfile& job) {
  std::string started = job.started;
  if (started.size() == 20 && started.ends_with('Z')) {
    started = fmt::format("{} {} UTC", started.substr(0, 10), started.substr(11, 8));
  }
  return Html::Of("<header><div><h1>{}</h1>{}<time>{}</time></div>{}{}</header>\n", TitleOf(job),
                  Badge(job.outcome), CutToWidth(started, 40),
                  job.command.empty() ? Html() : Html::Of("<pre>{}</pre>", CommandLine(job)),
                  Totals(job));
}

Html Quoted(const Finding& finding) {
  constexpr size_t kLongestInline = 60;
  if (finding.quotation.empty()) return {};
  if (finding.advice.ends_with(':') && finding.quotation.size() <= kLongestInline) {
    return Html::Of(" <code>{}</code>", finding.quotation);
  }
  return Html::Of("<pre>{}</pre>", CutToWidth(finding.quotation, kLongestText));
}

Html FindingList(const std::vector<Finding>& findings) {
  constexpr std::array kClasses = {"failure", "cost", "note"};
  Html items;
  for (const Finding& finding : findings) {
    Html advice;
    for (bool is_code = false;
         const auto piece : arrow::internal::SplitString(finding.advice, '`')) {
      advice +=
          std::exchange(is_code, !is_code) ? Html::Of("<code>{}</code>", piece) : Html::Text(piece);
    }
    items.Add(R"(<li class="{}">{}<strong>{}</strong> {}{}</li>)",
              kClasses[static_cast<size_t>(finding.severity)],
              finding.stage ? Html::Of(R"(<a href="#stage-{0}">stage {0}</a>)", *finding.stage + 1)
                            : Html(),
              CutToWidth(finding.fact, kLongestLine), advice, Quoted(finding));
  }
  return Html::Of("<ul>{}</ul>", items);
}

Html Launches(const JobProfile& job) {
  if (job.launches.size() < 2 &&
      !std::ranges::contains(job.launches, Outcome::kLost, &Launch::outcome)) {
    return {};
  }
  const double longest = std::ranges::max_element(job.launches, {}, &Launch::seconds)->seconds;
  Html rows;
  for (size_t number = 0; const Launch& launch : job.launches) {
    rows.Add(
        R"(<tr><td>{}</td><td class="wide">{} {}{}</td><td>{}</td>)"
        R"(<td class="time">{}<i style="width:{:.0f}%"></i></td></tr>)",
        ++number, Badge(launch.outcome), CutToWidth(launch.cause, kLongestLine),
        launch.lost_hosts.empty() ? "" : "; left out from then on: " + HostList(launch.lost_hosts),
        launch.ranks, launch.seconds > 0 ? Duration(launch.seconds) : "",
        longest > 0 ? 100 * launch.seconds / longest : 0);
  }
  return Html::Of(
      R"(<table><tr><th></th><th class="wide">How it ended</th><th>Ranks</th>)"
      "<th>Time</th></tr>{}</table>{}",
      rows, job.stages.empty() ? Html() : Html::Of("<p>The charts are of the last launch.</p>"));
}

/// The stages that the findings name, and then the longest.
std::vector<bool> ChooseStages(const JobProfile& job, const std::vector<Finding>& findings) {
  std::vector<bool> is_chosen(job.stages.size());
  for (const Finding& finding : findings) {
    if (finding.stage) is_chosen[*finding.stage] = true;
  }
  std::vector<size_t> order(job.stages.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) {
    return std::pair<bool, double>(is_chosen[index], job.stages[index].seconds);
  });
  order.resize(std::min(order.size(), kMostDetailedStages));
  for (const size_t index : order) is_chosen[index] = true;
  return is_chosen;
}

Html Details(const std::vector<std::string>& details) {
  Html lines;
  for (const std::string& detail : details) {
    lines.Add("<small>{}</small>", CutToWidth(detail, kLongestLine));
  }
  return lines;
}

Html Operators(const Stage& stage) {
  if (stage.operators.empty()) return Details(stage.details);
  const double longest = std::ranges::max_element(stage.operators, {}, &Operator::seconds)->seconds;
  const auto count = [](std::optional<double> rows) { return rows ? FormatCount(*rows) : ""; };
  Html rows;
  for (const Operator& step : stage.operators) {
    rows.Add(R"(<tr><td class="wide">{}{}</td><td class="minor">{}</td><td>{}</td>)"
             R"(<td class="time">{}<i style="width:{:.0f}%"></i></td></tr>)",
             CutToWidth(step.name, kLongestLine), Details(step.details), count(step.estimated_rows),
             count(step.rows), Duration(step.seconds),
             longest > 0 ? 100 * step.seconds / longest : 0);
  }
  return Html::Of(R"(<table><tr><th class="wide">Step</th><th class="minor">Estimate</th>)"
                  "<th>Rows</th><th>Thread time</th></tr>{}</table>",
                  rows);
}

Html StageDetails(const JobProfile& job, const Stage& stage) {
  const auto by_rank = [&](const char* title, Measure measure) {
    return job.ranks > 1 ? BarChart{title, "rank", stage.ByRank(measure), FormatCount}.Draw()
                         : Html();
  };
  const Partitions& partitions = stage.partitions;
  const BarChart by_partition{
      .title = "Rows",
      .item = "partition",
      .values = partitions.largest,
      .format = FormatCount,
      .items_per_value = static_cast<int64_t>(std::min(partitions.per_bar, 1e9)),
      .items = static_cast<int64_t>(std::min(partitions.count, 1e12)),
      .total = std::ranges::fold_left(partitions.rows, 0.0, std::plus())};
  const bool changes_rows = std::ranges::any_of(stage.ranks, [](const RankWork& rank) {
    return std::abs(rank.rows_out - rank.rows_in) > 0.01 * rank.rows_in;
  });
  return Html::Of(R"(<article id="stage-{0}"><h3><b>{0}</b>{1}</h3>{2}{3}</article>)",
                  stage.index + 1, CutToWidth(stage.name, kLongestLine),
                  Grid({by_rank(changes_rows ? "Rows in" : "Rows in and out", &RankWork::rows_in),
                        changes_rows ? by_rank("Rows out", &RankWork::rows_out) : Html(),
                        by_rank("Rows after the exchange", &RankWork::rows_received),
                        partitions.count > 1 ? by_partition.Draw() : Html()}),
                  stage.restored ? Details({"restored from the checkpoint"}) : Operators(stage));
}

Html Balance(const JobProfile& job, const std::vector<bool>& is_detailed) {
  Html cards;
  for (const Stage& stage : job.stages) {
    if (is_detailed[stage.index]) cards += StageDetails(job, stage);
  }
  if (job.stages.size() > kMostDetailedStages) {
    cards.Add("<p>These are the {} stages that matter most, of {}.</p>", kMostDetailedStages,
              job.stages.size());
  }
  return cards;
}

Html Network(const JobProfile& job) {
  if (job.stages.empty()) return {};
  if (job.Total(&RankWork::bytes_sent) == 0) {
    return Html::Of("<p>{}</p>", job.ranks > 1 ? "No rows were sent." : "One rank sends nothing.");
  }
  return Grid(
      {DrawTraffic(job),
       BarChart{"Sent", "rank", OverStages(job, &RankWork::bytes_sent), Bytes}.Draw(),
       BarChart{"Received", "rank", OverStages(job, &RankWork::bytes_received), Bytes}.Draw()});
}

Html Memory(const JobProfile& job) {
  BarChart peaks{
      .title = job.ranks > 1 ? "Fullest rank against its budget" : "Peak against the budget",
      .item = "stage",
      .format = Bytes,
      .first_number = 1,
      .shows_skew = false,
      .budget = MostOf(job, &RankWork::memory_budget_bytes)};
  BarChart spills = peaks;
  spills.title = "Spilled";
  spills.budget = 0;
  for (const Stage& stage : job.stages) {
    peaks.values.push_back(stage.Most(&RankWork::peak_memory_bytes));
    spills.values.push_back(stage.Total(&RankWork::bytes_spilled));
  }
  if (job.ranks <= 1) return Grid({peaks.Draw(), spills.Draw()});
  const BarChart rank_peaks{.title = "Peak",
                            .item = "rank",
                            .values = OverStages(job, &RankWork::peak_memory_bytes, /*sums=*/false),
                            .format = Bytes,
                            .shows_skew = false,
                            .budget = peaks.budget};
  return Grid(
      {peaks.Draw(), rank_peaks.Draw(), spills.Draw(),
       BarChart{"Spilled", "rank", OverStages(job, &RankWork::bytes_spilled), Bytes}.Draw()});
}

Html Statements(const JobProfile& job) {
  constexpr size_t kMostOpen = 3;
  Html all;
  for (size_t number = 0; const std::string& sql : job.statements) {
    all.Add("<details{}><summary>Statement {}</summary><pre>{}</pre></details>",
            job.statements.size() <= kMostOpen ? " open" : "", ++number,
            CutToWidth(sql, kLongestText));
  }
  return all;
}

}  // namespace

void CheckPageName(const std::string& path) {
  const std::string ending = arrow::internal::AsciiToLower(fs::path(path).extension().native());
  std::error_code ignored;
  if (ending != ".html" && ending != ".htm" && fs::is_regular_file(path, ignored) &&
      !fs::is_empty(path, ignored)) {
    Fail<UsageError>("will not write the report over {}; give it a name that ends in .html", path);
  }
}

std::string RenderPage(const JobProfile& job) {
  const std::vector<Finding> findings = FindingsOf(job);
  const std::vector<bool> is_detailed = ChooseStages(job, findings);
  Html body = Header(job);
  body += Section("findings", "Findings", FindingList(findings));
  body += Section("restarts", "Launches and restarts", Launches(job));
  body += Section("timeline", "Timeline", DrawTimeline(job));
  body += Section("stages", "Stages", DrawStageGraph(job, is_detailed));
  body += Section("rows", "Rows by rank and partition", Balance(job, is_detailed));
  body += Section("traffic", "Traffic between ranks", Network(job));
  body += Section("memory", "Memory and spills", Memory(job));
  body += Section("sql", "SQL", Statements(job));
  // The policy is a second guard: were some text to get in as markup, it could do nothing.
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><title>{}</title>
<style>{}</style></head>
<body><main>
{}</main></body></html>
)",
                     Html::Of("{}: report", TitleOf(job)).markup(), kStyleSheet, body.markup());
}

}  // namespace riffle::report
