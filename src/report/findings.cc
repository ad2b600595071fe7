#include "report/findings.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "base/byte_size.h"
#include "report/spread.h"
#include "report/wording.h"

namespace riffle::report {
namespace {

constexpr size_t kMostFindings = 6;

/// What costs less than this share of the job is not worth a change.
constexpr double kNotableShare = 0.05;

/// A shorter loss is as likely to be noise.
constexpr double kNotableSeconds = 1;

std::string NameOf(const Stage& stage) { return fmt::format("stage {}", stage.index + 1); }

/// Rounded up to two digits, as --memory takes it.
std::string MemoryOption(double bytes) {
  const bool is_large = bytes > 990.0 * kMiB;
  const double units = bytes / (is_large ? kGiB : kMiB);
  const double step = std::pow(10, std::floor(std::log10(std::max(units, 1.0))) - 1);
  return fmt::format("{:g}{}", std::ceil(units / step) * step, is_large ? "GB" : "MB");
}

class Findings {
 public:
  explicit Findings(const JobProfile& job) : job_(job) {
    for (const Stage& stage : job.stages) staged_seconds_ += stage.seconds;
    FindEnd();
    FindRestarts();
    FindSpills();
    FindExcessMemory();
    // The ranks of a failed job stop at different places.
    if (job.outcome == Outcome::kSucceeded) {
      FindImbalance();
      if (job.timing == Timing::kByActivity) FindSlowResources();
    }
    if (!is_imbalanced_) FindLargePartition();
    FindHotKeys();
    FindLongestStage();
    std::ranges::stable_sort(found, {}, [](const Finding& finding) {
      return std::pair(finding.severity, -finding.lost_seconds);
    });
    found.resize(std::min(found.size(), kMostFindings));
  }

  std::vector<Finding> found;

 private:
  void FindEnd() {
    const std::string place =
        job_.failed_stage ? " in " + NameOf(job_.stages[*job_.failed_stage]) : "";
    if (job_.outcome == Outcome::kStopped) {
      found.push_back({.severity = Severity::kFailure,
                       .fact = fmt::format("The job was stopped early{}.", place),
                       .advice = "The same command resumes from its checkpoint.",
                       .stage = job_.failed_stage});
    } else if (job_.outcome == Outcome::kUnfinished) {
      found.push_back({.severity = Severity::kFailure,
                       .fact = "The job had not ended when this was written.",
                       .advice = "It is still running, or it was killed; its log may say why."});
    } else if (job_.outcome != Outcome::kSucceeded) {
      found.push_back({.severity = Severity::kFailure,
                       .fact = fmt::format("The job failed{}.", place),
                       .quotation = job_.error,
                       .stage = job_.failed_stage});
    }
  }

  void FindRestarts() {
    const auto first = std::ranges::find(job_.launches, Outcome::kLost, &Launch::outcome);
    const int64_t restarts = std::ssize(job_.launches) - 1;
    if (first == job_.launches.end() && restarts <= 0) return;
    Finding finding{.severity = Severity::kCost};
    std::vector<std::string> lost_hosts;
    for (const Launch& launch : job_.launches) {
      std::ranges::copy(launch.lost_hosts, std::back_inserter(lost_hosts));
      if (launch.outcome == Outcome::kLost) finding.lost_seconds += launch.seconds;
    }
    finding.fact = restarts == 0   ? "The ranks were not started again"
                   : restarts == 1 ? "The job restarted once"
                                   : fmt::format("The job restarted {} times", restarts);
    if (first != job_.launches.end()) {
      finding.fact += fmt::format("{} after {}", restarts > 1 ? ", first" : "", first->cause);
    }
    finding.fact += '.';
    if (const auto restored = std::ranges::count(job_.stages, true, &Stage::restored)) {
      finding.advice = fmt::format("The checkpoint gave it {}. ", Counted(restored, "stage"));
    }
    if (!lost_hosts.empty()) {
      finding.advice += fmt::format("It went on without {0}; keep other jobs off with `--exclude`.",
                                    HostList(lost_hosts));
    } else if (first != job_.launches.end()) {
      finding.advice +=
          "The job's log and the host's `dmesg` may say why; if memory ran out, lower `--memory`.";
    } else {
      finding.advice += "A longer `--time` would save it from waiting in the queue again.";
    }
    found.push_back(std::move(finding));
  }

  void FindSpills() {
    const double total = job_.Total(&RankWork::bytes_spilled);
    if (total == 0) return;
    const auto spilled = [](const Stage& stage) { return stage.Total(&RankWork::bytes_spilled); };
    const Stage& worst = *std::ranges::max_element(job_.stages, {}, spilled);
    int64_t count = 0;
    double needed = 0;
    Finding finding{.severity = Severity::kCost, .stage = worst.index};
    for (const Stage& stage : job_.stages) {
      if (spilled(stage) == 0) continue;
      ++count;
      needed = std::max(needed, stage.memory_to_avoid_spill_bytes);
      finding.lost_seconds += stage.seconds / 2;
    }
    finding.fact = count == 1 ? fmt::format("Stage {} spilled {}", worst.index + 1, Bytes(total))
                              : fmt::format("{} spilled {}, most of all {}",
                                            Counted(count, "stage"), Bytes(total), NameOf(worst));
    if (needed > job_.host_budget_bytes) {
      const std::string option = MemoryOption(needed);
      finding.fact += fmt::format("; about {} of memory would avoid it.",
                                  Bytes(static_cast<double>(ParseByteSize(option))));
      finding.advice = fmt::format(
          "Pass `--memory {}`, which is for each node{}, or use more nodes.", option,
          job_.host_budget_bytes > 0 ? " and was " + Bytes(job_.host_budget_bytes) : "");
    } else {
      finding.fact += '.';
      finding.advice = "More `--memory` or more nodes would keep those rows off the disk.";
    }
    found.push_back(std::move(finding));
  }

  void FindExcessMemory() {
    const Stage* worst = nullptr;
    const RankWork* fullest = nullptr;
    double most = 1.25;
    for (const Stage& stage : job_.stages) {
      for (const RankWork& rank : stage.ranks) {
        if (rank.memory_budget_bytes == 0) continue;
        const double share = rank.peak_memory_bytes / rank.memory_budget_bytes;
        if (share > most) std::tie(worst, fullest, most) = std::tuple(&stage, &rank, share);
      }
    }
    if (worst == nullptr) return;
    found.push_back({.severity = Severity::kCost,
                     .fact = fmt::format(
                         "In {}, {} took {} of memory against a budget of {}.", NameOf(*worst),
                         job_.RankName(fullest - worst->ranks.data()),
                         Bytes(fullest->peak_memory_bytes), Bytes(fullest->memory_budget_bytes)),
                     .advice = "A single row, group or file block has to fit in memory. Leave that "
                               "much room above `--memory`, lest the job be killed.",
                     .stage = worst->index});
  }

  static const char* AdviceOnSkew(const Stage& stage, Measure measure) {
    const bool broadcasts =
        std::ranges::contains(stage.operators, "broadcast", &Operator::join_strategy);
    if (measure == &RankWork::rows_in && stage.name.starts_with("scan ")) {
      return "The input did not divide evenly among the ranks. `riffle repartition` rewrites it "
             "in even parts.";
    }
    if (measure != &RankWork::rows_out) {
      return "Rows with equal keys meet on one rank. Add a column to the keys, or filter out a "
             "placeholder value that many rows share.";
    }
    if (broadcasts) {
      return "The matches of a broadcast join lie close together in the input. `--strategy hash`, "
             "or a `SHUFFLE_HASH` hint, spreads them.";
    }
    return "The rows that this stage keeps or multiplies lie close together. Repartitioning "
           "before it would spread them.";
  }

  /// The ranks of a stage wait for the one with the most to do.
  std::optional<Finding> ImbalanceIn(const Stage& stage) const {
    if (stage.name.ends_with("> hold")) return std::nullopt;  // It stops wherever memory is full.
    std::vector<double> busy_seconds;
    busy_seconds.reserve(stage.ranks.size());
    for (const RankWork& rank : stage.ranks) busy_seconds.push_back(rank.busy_seconds());
    const Spread busy(busy_seconds);
    const bool knows_waiting = job_.timing == Timing::kByActivity;
    for (const Measure measure : {&RankWork::rows_in, &RankWork::rows_out}) {
      const Spread rows(stage.ByRank(measure));
      if (!rows.is_skewed() || rows.most < Spread::kNotableRows) continue;
      const double lost = knows_waiting ? busy_seconds[rows.largest] - busy.mean
                                        : stage.seconds * (1 - 1 / rows.ratio());
      if (lost < kNotableShare * staged_seconds_) continue;
      return Finding{
          .severity = Severity::kCost,
          .fact = fmt::format(
              "Stage {} is skewed: {} {} {} rows, {} times the mean{}.", stage.index + 1,
              job_.RankName(rows.largest), measure == &RankWork::rows_in ? "took in" : "put out",
              FormatCount(rows.most), Ratio(rows.ratio()),
              knows_waiting ? fmt::format(", which cost about {}", Duration(lost)) : ""),
          .advice = AdviceOnSkew(stage, measure),
          .stage = stage.index,
          .lost_seconds = lost};
    }
    const double lost = busy.most - busy.mean;
    if (!knows_waiting || !busy.is_skewed() ||
        lost < std::max(kNotableShare * staged_seconds_, kNotableSeconds / 2)) {
      return std::nullopt;
    }
    const bool prints = stage.name.ends_with("to standard output") && busy.largest == 0;
    return Finding{
        .severity = Severity::kCost,
        .fact = fmt::format(
            "In {}, the others waited for {}: it worked for {}, against a mean of {}.",
            NameOf(stage), job_.RankName(busy.largest), Duration(busy.most), Duration(busy.mean)),
        .advice = prints ? "One rank prints all rows. With `-o`, all ranks write."
                         : "Its count of rows does not explain that, so its rows are costlier or "
                           "its host is slower. `riffle doctor` compares the hosts.",
        .stage = stage.index,
        .lost_seconds = lost};
  }

  void FindImbalance() {
    constexpr size_t kMostStages = 2;
    std::vector<Finding> all;
    for (const Stage& stage : job_.stages) {
      if (std::optional<Finding> finding = ImbalanceIn(stage)) all.push_back(std::move(*finding));
    }
    std::ranges::stable_sort(all, std::greater(), &Finding::lost_seconds);
    is_imbalanced_ = !all.empty();
    all.resize(std::min(all.size(), kMostStages));
    std::ranges::move(all, std::back_inserter(found));
  }

  void FindSlowResources() {
    std::array<double, kActivities> seconds{};  // Of the average rank.
    double thread_seconds = 0;
    for (const Stage& stage : job_.stages) {
      for (const RankWork& rank : stage.ranks) {
        for (size_t i = 0; i < kActivities; ++i) {
          seconds[i] += rank.activity_seconds[i] / job_.ranks;
        }
        thread_seconds += rank.activity_seconds[kCompute] * rank.threads;
      }
    }
    const auto find = [&](double lost, double least_share, const char* what, const char* advice) {
      if (lost < std::max(least_share * job_.seconds, kNotableSeconds)) return false;
      found.push_back({.severity = Severity::kCost,
                       .fact = fmt::format("{} of the time went to {}.",
                                           Percent(std::min(1.0, lost / job_.seconds)), what),
                       .advice = advice,
                       .lost_seconds = lost});
      return true;
    };
    const double cpu_seconds = job_.Total(&RankWork::cpu_seconds);
    // That stretches every other time too.
    if (cpu_seconds < 0.6 * thread_seconds &&
        find(seconds[kCompute] * (1 - cpu_seconds / thread_seconds), 0.1,
             "threads that had work but no core",
             "Other programs shared the cores, or there were more threads than cores. "
             "`riffle doctor` checks the binding.")) {
      return;
    }
    find(
        seconds[kInputOutput], 0.4, "reading and writing files",
        "Faster disks would help more than more cores. `riffle doctor` measures the scratch disk.");
    if (job_.Total(&RankWork::bytes_sent) > 0) {
      find(seconds[kExchange], 0.5, "routing rows and sending them between ranks",
           "Fewer columns, or an earlier filter, would leave less to send. `riffle doctor` shows "
           "whether MPI uses the fastest network.");
    }
    if (job_.stages.empty()) return;
    if (!is_imbalanced_) {
      find(seconds[kWaiting], 0.4, "waiting for other ranks and threads",
           "The work did not divide among so many; fewer would do nearly as well.");
    }
    find(job_.seconds - staged_seconds_, 0.4, "work outside the stages",
         "That is starting up, listing files, reading footers, inferring types and checking a "
         "checkpoint. Fewer, larger files help, and `--schema` for text.");
  }

  /// With few threads it may cost nothing yet, but it will with more.
  void FindLargePartition() {
    std::vector<bool> is_spread(job_.stages.size());
    for (const Stage& stage : job_.stages) {
      if (std::ranges::count(stage.operators, "", &Operator::hot_keys) ==
          std::ssize(stage.operators)) {
        continue;
      }
      for (const size_t input : stage.inputs) is_spread[input] = true;
    }
    for (const Stage& stage : job_.stages) {
      const double total = Spread(stage.partitions.rows).total;
      const double most = Spread(stage.partitions.largest).most;
      if (is_spread[stage.index] || most < std::max(Spread::kNotableRows, total / 5) ||
          most > total || most * stage.partitions.count < 4 * total) {
        continue;
      }
      found.push_back(
          {.fact = fmt::format("The keys of {} are skewed: one of {} has {} of the rows.",
                               NameOf(stage),
                               Counted(static_cast<int64_t>(stage.partitions.count), "partition"),
                               Percent(most / total)),
           .advice = AdviceOnSkew(stage, &RankWork::rows_received),
           .stage = stage.index,
           .lost_seconds = stage.seconds});
      return;
    }
  }

  void FindHotKeys() {
    for (const Stage& stage : job_.stages) {
      for (const Operator& join : stage.operators) {
        if (join.hot_keys.empty()) continue;
        found.push_back(
            {.fact = fmt::format(
                 "The join in {} has skewed keys, which riffle spread over all threads.",
                 NameOf(stage)),
             .advice = "If one of them only stands for “unknown”, filtering it out saves its work.",
             .quotation = "hot keys: " + join.hot_keys,
             .stage = stage.index});
        return;
      }
    }
  }

  void FindLongestStage() {
    if (job_.outcome != Outcome::kSucceeded) return;
    if (job_.stages.empty()) {
      found.push_back({.fact = "The job ran no stages."});
      return;
    }
    if (found.empty()) {
      found.push_back({.fact = job_.ranks > 1
                                   ? "Nothing spilled, and no stage lost much time to skew."
                                   : "Nothing spilled: the job fitted in memory.",
                       .lost_seconds = job_.seconds});
    }
    if (job_.stages.size() == 1 || staged_seconds_ == 0) return;
    const Stage& stage = *std::ranges::max_element(job_.stages, {}, &Stage::seconds);
    Finding finding{.fact = fmt::format("Stage {} took longest: {}, or {} of the time in stages.",
                                        stage.index + 1, Duration(stage.seconds),
                                        Percent(stage.seconds / staged_seconds_)),
                    .stage = stage.index};
    double all_seconds = 0;
    for (const Operator& step : stage.operators) all_seconds += step.seconds;
    if (all_seconds > 0 && stage.operators.size() > 1) {
      const Operator& step = *std::ranges::max_element(stage.operators, {}, &Operator::seconds);
      finding.advice = fmt::format("One step has {} of that:", Percent(step.seconds / all_seconds));
      finding.quotation = step.name;
    }
    found.push_back(std::move(finding));
  }

  const JobProfile& job_;
  double staged_seconds_ = 0;
  bool is_imbalanced_ = false;
};

}  // namespace

std::vector<Finding> FindingsOf(const JobProfile& job) { return Findings(job).found; }

}  // namespace riffle::report
