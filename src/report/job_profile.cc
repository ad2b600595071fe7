#include "report/job_profile.h"

#include <algorithm>
#include <functional>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>

#include "base/error.h"

namespace riffle::report {
namespace {

namespace json = boost::json;

constexpr int kNewestVersion = 1;

/// A value, which may be absent, and the way to it for messages.
class Field {
 public:
  Field(const json::value& root, std::string_view file) : value_(&root), key_(file) {}

  explicit operator bool() const { return value_ != nullptr && !value_->is_null(); }

  /// The result must not outlive this field.
  Field operator[](std::string_view key) const {
    if (*this && !value_->is_object()) Reject("is not an object");
    return {*this ? value_->get_object().if_contains(key) : nullptr, this, key};
  }

  const Field& Required() const {
    if (!*this) Reject("is missing");
    return *this;
  }

  double Number(double fallback = 0) const {
    constexpr double kLargest = 1e18;
    if (!*this) return fallback;
    if (!value_->is_number()) Reject("is not a number");
    const auto number = value_->to_number<double>();
    if (!(number > -1 && number <= kLargest)) Reject("is out of range");
    return number < 1e-9 ? 0 : number;  // A difference of times may round to just below zero.
  }

  std::optional<double> OptionalNumber() const {
    return *this ? std::optional(Number()) : std::nullopt;
  }

  size_t Index(size_t count) const {
    if (Number() >= static_cast<double>(count)) Reject("is out of range");
    return static_cast<size_t>(Number());
  }

  bool Flag() const {
    if (*this && !value_->is_bool()) Reject("is not true or false");
    return *this && value_->get_bool();
  }

  /// Control characters, but for line breaks and tabs, are spelled out.
  std::string Text() const {
    if (!*this) return "";
    if (!value_->is_string()) Reject("is not text");
    std::string text;
    std::string_view rest = value_->get_string();
    for (size_t end = 0; (end = rest.find_first_of("\n\t")) != std::string_view::npos;) {
      text += Printable(rest.substr(0, end));
      text += rest[end];
      rest.remove_prefix(end + 1);
    }
    return text + Printable(rest);
  }

  template <class Read>
  auto List(Read read) const {
    std::vector<std::invoke_result_t<Read, const Field&>> list;
    if (!*this) return list;
    if (!value_->is_array()) Reject("is not a list");
    for (const json::value& element : value_->get_array()) {
      list.push_back(std::invoke(read, Field(&element, this, "", list.size())));
    }
    return list;
  }

  std::vector<std::string> Texts() const { return List(&Field::Text); }
  std::vector<double> Numbers() const {
    return List([](const Field& number) { return number.Number(); });
  }

  [[noreturn]] void Reject(std::string_view fault) const {
    std::string path;
    const Field* field = this;
    for (; field->parent_ != nullptr; field = field->parent_) {
      path.insert(0, field->key_.empty() ? fmt::format("[{}]", field->index_)
                                         : fmt::format(".{}", field->key_));
    }
    Fail("{} is damaged: {} {}", field->key_, path.substr(1), fault);
  }

 private:
  Field(const json::value* value, const Field* parent, std::string_view key, size_t index = 0)
      : value_(value), parent_(parent), key_(key), index_(index) {}

  const json::value* value_;
  const Field* parent_ = nullptr;
  std::string_view key_;
  size_t index_ = 0;
};

constexpr std::array<std::pair<std::string_view, Measure>, 12> kRankFields = {
    {{"rows_in", &RankWork::rows_in},
     {"rows_out", &RankWork::rows_out},
     {"rows_written", &RankWork::rows_written},
     {"rows_received", &RankWork::rows_received},
     {"bytes_sent", &RankWork::bytes_sent},
     {"bytes_received", &RankWork::bytes_received},
     {"bytes_spilled", &RankWork::bytes_spilled},
     {"bytes_inflated", &RankWork::bytes_inflated},
     {"peak_memory_bytes", &RankWork::peak_memory_bytes},
     {"memory_budget_bytes", &RankWork::memory_budget_bytes},
     {"threads", &RankWork::threads},
     {"cpu_seconds", &RankWork::cpu_seconds}}};

Operator ReadOperator(const Field& field) {
  const Field join = field["join"];
  return {.name = field["name"].Text(),
          .details = field["details"].Texts(),
          .estimated_rows = field["estimated_rows"].OptionalNumber(),
          .rows = field["rows"].OptionalNumber(),
          .seconds = field["seconds"].Number(),
          .join_strategy = join["strategy"].Text(),
          .hot_keys = join["hot_keys"].Text()};
}

Partitions ReadPartitions(const Field& field) {
  Partitions partitions{.count = field["count"].Number(),
                        .per_bar = std::max(1.0, field["per_bar"].Number()),
                        .rows = field["rows"].Numbers(),
                        .largest = field["largest"].Numbers()};
  if (partitions.largest.size() != partitions.rows.size()) field.Reject("has lists of two lengths");
  return partitions;
}

Traffic ReadTraffic(const Field& field) {
  Traffic traffic{std::max<size_t>(1, field["ranks_per_group"].Index(INT32_MAX)),
                  field["bytes"].List(&Field::Numbers)};
  for (const std::vector<double>& row : traffic.bytes) {
    if (row.size() != traffic.bytes.size()) field.Reject("is not square");
  }
  return traffic;
}

Launch ReadLaunch(const Field& field) {
  const auto* outcome = std::ranges::find(kOutcomeNames, field["outcome"].Text());
  if (outcome == kOutcomeNames.end()) field["outcome"].Reject("is unknown");
  return {.outcome = static_cast<Outcome>(outcome - kOutcomeNames.begin()),
          .ranks = static_cast<int>(field["ranks"].Index(INT32_MAX)),
          .seconds = field["seconds"].Number(),
          .cause = field["cause"].Text(),
          .lost_hosts = field["lost_hosts"].Texts()};
}

RankWork ReadRank(const Field& field, double stage_start, JobProfile& job) {
  RankWork rank;
  for (const auto& [name, measure] : kRankFields) rank.*measure = field[name].Number();
  rank.start_seconds = field["start_seconds"].Number(stage_start);
  rank.seconds = field["seconds"].Number(rank.cpu_seconds);
  rank.activity_seconds = {field["compute_seconds"].Number(rank.seconds),
                           field["io_seconds"].Number(), field["exchange_seconds"].Number(),
                           field["waiting_seconds"].Number()};
  if (field["seconds"]) job.timing = std::max(job.timing, Timing::kWall);
  if (field["compute_seconds"]) job.timing = Timing::kByActivity;
  return rank;
}

/// Adds the stage after those that `job` has.
size_t ReadStage(const Field& field, JobProfile& job) {
  const size_t index = job.stages.size();
  const double earliest =
      index == 0 ? 0 : job.stages.back().start_seconds + job.stages.back().seconds;
  Stage stage{
      .index = index,
      .name = field["name"].Required().Text(),
      .details = field["details"].Texts(),
      .restored = field["restored"].Flag(),
      .inputs = field["inputs"].List([&](const Field& input) { return input.Index(index); }),
      .start_seconds = field["start_seconds"].Number(earliest),
      .memory_to_avoid_spill_bytes = field["memory_to_avoid_spill_bytes"].Number(),
      .operators = field["operators"].List(ReadOperator),
      .partitions = ReadPartitions(field["partitions"]),
      .traffic = ReadTraffic(field["traffic"])};
  if (field["statement"]) stage.statement = field["statement"].Index(INT32_MAX);
  job.has_inputs |= static_cast<bool>(field["inputs"]);
  size_t number = 0;
  stage.ranks = field["ranks"].Required().List([&](const Field& rank) {
    if (number++ == job.host_of_rank.size()) job.host_of_rank.push_back(rank["host"].Text());
    return ReadRank(rank, stage.start_seconds, job);
  });
  stage.seconds = field["seconds"].Number(stage.Most(&RankWork::seconds));
  job.stages.push_back(std::move(stage));
  return index;
}

void ReadHosts(const Field& field, JobProfile& job) {
  size_t listed = 0;
  field.List([&](const Field& host) { return listed += host["ranks"].Numbers().size(); });
  job.host_of_rank.resize(listed);
  field.List([&](const Field& host) {
    job.host_budget_bytes = std::max(job.host_budget_bytes, host["memory_budget_bytes"].Number());
    return host["ranks"].List([&](const Field& rank) {
      return job.host_of_rank[rank.Index(listed)] = host["name"].Text();
    });
  });
}

void ReadEnd(const Field& root, JobProfile& job) {
  const Field failure = root["failure"];
  job.error = failure["message"].Text();
  if (job.error.empty()) job.error = root["error"].Text();
  if (const Field stage = failure["stage"]) job.failed_stage = stage.Index(job.stages.size());
  job.launches = root["launches"].List(ReadLaunch);
  if (!job.error.empty()) {
    job.outcome = root["stopped"].Flag() ? Outcome::kStopped : Outcome::kFailed;
  } else if (!job.launches.empty()) {
    job.outcome = job.launches.back().outcome;
  } else if (root["finished"] && !root["finished"].Flag()) {
    job.outcome = Outcome::kUnfinished;
  }
}

}  // namespace

std::vector<double> Stage::ByRank(Measure measure) const {
  std::vector<double> values(ranks.size());
  std::ranges::transform(ranks, values.begin(), measure);
  return values;
}

double Stage::Total(Measure measure) const {
  double total = 0;
  for (const RankWork& rank : ranks) total += rank.*measure;
  return total;
}

double Stage::Most(Measure measure) const {
  return ranks.empty() ? 0 : std::ranges::max(ByRank(measure));
}

double JobProfile::Total(Measure measure) const {
  double total = 0;
  for (const Stage& stage : stages) total += stage.Total(measure);
  return total;
}

std::string JobProfile::RankName(size_t rank) const {
  const bool has_host = rank < host_of_rank.size() && !host_of_rank[rank].empty();
  return fmt::format("rank {}{}", rank, has_host ? " on " + host_of_rank[rank] : "");
}

JobProfile JobProfile::Parse(std::string_view text, const std::string& name) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.empty()) Fail("{} is empty; a job writes a profile with --profile", name);
  boost::system::error_code error;
  const json::value document = json::parse(text, error, {}, {.allow_invalid_utf8 = true});
  if (error) {
    Fail("{} is not a profile, or is damaged: {}", name,
         error == json::error::incomplete ? "its JSON is cut off" : "it is not valid JSON");
  }
  const Field root(document, name);
  if (!document.is_object() || !root["version"]) {
    Fail("{} is not a profile: it has no version; a job writes one with --profile", name);
  }
  if (const double version = root["version"].Number(); version > kNewestVersion) {
    Fail("{} has version {}, and this riffle reads version {}; use a newer riffle", name, version,
         kNewestVersion);
  }

  JobProfile job{
      .seconds = root["seconds"].Number(),
      .started = root["started"].Text(),
      .command = root["command"].Texts(),
      .statements = root["statements"].List([](const Field& one) { return one["sql"].Text(); })};
  ReadHosts(root["hosts"], job);
  root["stages"].Required().List([&](const Field& stage) { return ReadStage(stage, job); });
  job.ranks = job.host_of_rank.size();
  for (Stage& stage : job.stages) {
    if (!job.has_inputs && stage.index > 0) stage.inputs = {stage.index - 1};
  }
  ReadEnd(root, job);
  return job;
}

}  // namespace riffle::report
