#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include <arrow/util/string.h>
#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "base/readable.h"
#include "exec/profile_records.h"

namespace riffle {
namespace {

namespace json = boost::json;

constexpr int kFormatVersion = 1;
constexpr size_t kLongestText = 10'000;

double InMicroseconds(double seconds) { return std::round(seconds * 1e6) / 1e6; }

std::string Text(std::string_view text) { return CutToWidth(Printable(text), kLongestText); }

json::array Texts(const std::vector<std::string>& texts) {
  json::array array;
  for (const std::string& text : texts) array.emplace_back(Text(text));
  return array;
}

std::string WithLineBreaks(std::string_view sql) {
  std::vector<std::string> lines;
  for (const std::string_view part : arrow::internal::SplitString(sql, '\n')) {
    std::string line(part.substr(0, part.size() - (part.ends_with('\r') ? 1 : 0)));
    std::ranges::replace(line, '\t', ' ');
    lines.push_back(Printable(line));
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

class ProfileWriter {
 public:
  explicit ProfileWriter(const JobRecord& job) : job_(job), ranks_(job.ranks) {
    for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
      ranks_by_host_[ranks_[rank].host].push_back(rank);
    }
  }

  json::object Job() const {
    json::object job{
        {"version", kFormatVersion},
        {"seconds", InMicroseconds(ranks_[0].seconds)},
        {"finished", job_.is_finished},
        {"started",
         fmt::format("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(job_.started))}};
    if (!job_.command.empty()) job["command"] = Texts(job_.command);
    json::array& statements = job["statements"].emplace_array();
    for (const StatementRecord& statement : job_.statements) {
      statements.emplace_back(json::object{{"sql", WithLineBreaks(statement.sql)}});
    }
    job["hosts"] = Hosts();
    if (const auto& failure = job_.failure) {
      job["error"] = Printable(failure->message);
      if (failure->is_early_stop) job["stopped"] = true;
      job["failure"] = {{"message", WithLineBreaks(failure->message)},
                        {"rank", failure->rank},
                        {"host", Text(ranks_[failure->rank].host)},
                        {"stage", failure->stage ? json::value(*failure->stage) : nullptr}};
    }
    json::array& stages = job["stages"].emplace_array();
    for (size_t stage = 0; stage < job_.outlines.size(); ++stage) stages.emplace_back(Stage(stage));
    return job;
  }

 private:
  const Measures& MeasuresOf(size_t rank, size_t stage) const {
    return ranks_[rank].stages[stage].measures;
  }

  json::array Hosts() const {
    json::array hosts;
    for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
      const std::vector<int>& neighbours = ranks_by_host_.at(ranks_[rank].host);
      if (neighbours[0] != rank) continue;
      json::object host{{"name", Text(ranks_[rank].host)},
                        {"ranks", json::array(neighbours.begin(), neighbours.end())}};
      if (!job_.outlines.empty()) {
        host["memory_budget_bytes"] = MeasuresOf(rank, 0).memory_budget_bytes * neighbours.size();
      }
      hosts.emplace_back(std::move(host));
    }
    return hosts;
  }

  json::object Stage(size_t index) const {
    const StageOutline& outline = job_.outlines[index];
    const StageTotals totals = StageTotals::Of(ranks_, index);
    json::object stage{{"name", Printable(outline.name)},
                       {"restored", outline.restored},
                       {"details", Texts(outline.details)},
                       {"start_seconds", InMicroseconds(MeasuresOf(0, index).start_seconds)},
                       {"seconds", InMicroseconds(MeasuresOf(0, index).seconds)}};
    const auto statement = std::ranges::upper_bound(job_.statements, static_cast<int>(index), {},
                                                    &StatementRecord::end_stage);
    if (statement != job_.statements.end() && statement->first_stage <= static_cast<int>(index)) {
      stage["statement"] = statement - job_.statements.begin();
    }
    AddOperators(outline, totals, stage);
    if (const int64_t bytes = SufficientMemory(index); bytes > 0) {
      stage["memory_to_avoid_spill_bytes"] = bytes;
    }
    if (MeasuresOf(0, index).partitions > 0) stage["partitions"] = Partitions(index);
    if (totals.counters[kBytesSent] > 0) stage["traffic"] = Traffic(index);
    json::array& ranks = stage["ranks"].emplace_array();
    for (const RankRecord& rank : ranks_) ranks.emplace_back(Rank(rank, rank.stages[index]));
    return stage;
  }

  static void AddOperators(const StageOutline& outline, const StageTotals& totals,
                           json::object& stage) {
    const std::vector<const Operator*> steps = outline.Operators();
    std::set<int> inputs;
    json::array operators;
    for (size_t i = steps.size(); i-- > 0;) {
      const Operator& step = *steps[i];
      if (step.stage) {
        inputs.insert(*step.stage);
        continue;
      }
      json::object figures{{"name", Text(step.name)},
                           {"details", Texts(step.details)},
                           {"rows", totals.operators[i].rows},
                           {"seconds", InMicroseconds(totals.operators[i].seconds)}};
      if (step.estimated_rows) figures["estimated_rows"] = *step.estimated_rows;
      if (step.join) {
        json::object join{{"strategy", step.join->strategy}, {"reason", step.join->reason}};
        if (!step.join->hot_keys.empty()) join["hot_keys"] = Text(step.join->hot_keys);
        figures["join"] = std::move(join);
      }
      operators.emplace_back(std::move(figures));
    }
    stage["inputs"] = json::array(inputs.begin(), inputs.end());
    stage["operators"] = std::move(operators);
  }

  /// A node's ranks get equal shares, so its neediest decides.
  int64_t SufficientMemory(size_t stage) const {
    int64_t bytes = 0;
    for (const auto& [host, ranks] : ranks_by_host_) {
      for (const int rank : ranks) {
        const Measures& measures = MeasuresOf(rank, stage);
        if (measures.counters[kBytesSpilled] == 0) continue;
        bytes = std::max(bytes, measures.sufficient_memory_bytes * std::ssize(ranks));
      }
    }
    return bytes;
  }

  json::object Partitions(size_t stage) const {
    const uint32_t count = MeasuresOf(0, stage).partitions;
    const int64_t per_bar = CeilDiv(count, PartitionBar::kMost);
    std::vector<int64_t> rows(CeilDiv(count, per_bar));
    std::vector<int64_t> largest(rows.size());
    for (const RankRecord& rank : ranks_) {
      for (const PartitionBar& bar : rank.stages[stage].bars) {
        rows[bar.index] += bar.rows;
        largest[bar.index] = std::max(largest[bar.index], bar.largest);
      }
    }
    return {{"count", count},
            {"per_bar", per_bar},
            {"rows", json::array(rows.begin(), rows.end())},
            {"largest", json::array(largest.begin(), largest.end())}};
  }

  json::object Traffic(size_t stage) const {
    const size_t per_group = RanksPerGroup(static_cast<int>(ranks_.size()));
    json::array table;
    for (size_t first = 0; first < ranks_.size(); first += per_group) {
      std::vector<int64_t> bytes(CeilDiv(ranks_.size(), per_group));
      for (size_t rank = first; rank < std::min(first + per_group, ranks_.size()); ++rank) {
        std::ranges::transform(bytes, MeasuresOf(rank, stage).traffic, bytes.begin(), std::plus());
      }
      table.emplace_back(json::array(bytes.begin(), bytes.end()));
    }
    return {{"ranks_per_group", per_group}, {"bytes", std::move(table)}};
  }

  json::object Rank(const RankRecord& rank, const StageRecord& record) const {
    constexpr std::array kActivityNames = {"compute_seconds", "exchange_seconds", "io_seconds"};
    const Measures& measures = record.measures;
    json::object figures;
    for (size_t i = 0; i < kCounterNames.size(); ++i) {
      figures[kCounterNames[i]] = measures.counters[i];
    }
    figures["rows_received"] =
        std::transform_reduce(record.bars.begin(), record.bars.end(), int64_t{0}, std::plus(),
                              [](const PartitionBar& bar) { return bar.rows; });
    // Each rank's clock began with its process.
    const double start = measures.start_seconds + ranks_[0].seconds - rank.seconds;
    figures["start_seconds"] = InMicroseconds(std::max(start, 0.0));
    figures["seconds"] = InMicroseconds(measures.seconds);
    double waiting = measures.seconds;
    for (size_t kind = 0; kind < kActivityNames.size(); ++kind) {
      const double seconds = std::min(measures.thread_seconds[kind] / measures.threads, waiting);
      figures[kActivityNames[kind]] = InMicroseconds(seconds);
      waiting -= seconds;
    }
    figures["waiting_seconds"] = InMicroseconds(waiting);
    figures["cpu_seconds"] = InMicroseconds(measures.cpu_seconds);
    figures["peak_memory_bytes"] = measures.peak_memory_bytes;
    figures["memory_budget_bytes"] = measures.memory_budget_bytes;
    figures["threads"] = measures.threads;
    figures["host"] = Text(rank.host);
    return figures;
  }

  const JobRecord& job_;
  const std::vector<RankRecord>& ranks_;
  std::map<std::string, std::vector<int>> ranks_by_host_;
};

}  // namespace

std::string ProfileJson(const JobRecord& job) { return json::serialize(ProfileWriter(job).Job()); }

}  // namespace riffle
