#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A profile as the report reads it; docs/monitoring.md has the fields. What a profile lacks is
// zero or empty here, and no number is negative.

namespace riffle::report {

enum Activity { kCompute, kInputOutput, kExchange, kWaiting };
constexpr size_t kActivities = 4;

struct RankWork {
  double rows_in = 0;
  double rows_out = 0;
  double rows_written = 0;
  double rows_received = 0;
  double bytes_sent = 0;
  double bytes_received = 0;
  double bytes_spilled = 0;
  double bytes_inflated = 0;
  double peak_memory_bytes = 0;
  double memory_budget_bytes = 0;
  double threads = 0;
  double cpu_seconds = 0;
  double start_seconds = 0;
  double seconds = 0;
  std::array<double, kActivities> activity_seconds{};  ///< All is kCompute where it is not known.

  double busy_seconds() const {
    return activity_seconds[kCompute] + activity_seconds[kInputOutput];
  }
};

using Measure = double RankWork::*;

struct Operator {
  std::string name;
  std::vector<std::string> details;
  std::optional<double> estimated_rows;
  std::optional<double> rows;
  double seconds = 0;
  std::string join_strategy;
  std::string hot_keys;
};

struct Partitions {
  double count = 0;
  double per_bar = 1;
  std::vector<double> rows;
  std::vector<double> largest;
};

struct Traffic {
  size_t ranks_per_group = 1;
  std::vector<std::vector<double>> bytes;  ///< Square; [from][to].
};

struct Stage {
  std::vector<double> ByRank(Measure measure) const;
  double Total(Measure measure) const;
  double Most(Measure measure) const;

  size_t index = 0;
  std::string name;
  std::vector<std::string> details;
  bool restored = false;
  std::optional<size_t> statement;
  std::vector<size_t> inputs;  ///< Earlier stages.
  double start_seconds = 0;
  double seconds = 0;
  double memory_to_avoid_spill_bytes = 0;
  std::vector<Operator> operators;
  Partitions partitions;
  Traffic traffic;
  std::vector<RankWork> ranks;
};

enum class Outcome { kSucceeded, kFailed, kStopped, kLost, kUnfinished };
inline constexpr std::array kOutcomeNames = {"succeeded", "failed", "stopped", "lost",
                                             "unfinished"};

/// One start of the ranks by `riffle run`.
struct Launch {
  Outcome outcome = Outcome::kUnfinished;
  int ranks = 0;
  double seconds = 0;
  std::string cause;  ///< Of a lost launch.
  std::vector<std::string> lost_hosts;
};

/// How much a profile says about time.
enum class Timing { kProcessorOnly, kWall, kByActivity };

struct JobProfile {
  /// Fails, naming `name`, if the text is no profile, is damaged or has a newer version.
  static JobProfile Parse(std::string_view text, const std::string& name);

  double Total(Measure measure) const;

  /// "rank 3 on node2".
  std::string RankName(size_t rank) const;

  double seconds = 0;
  std::string started;
  std::vector<std::string> command;
  std::vector<std::string> statements;
  size_t ranks = 0;
  std::vector<std::string> host_of_rank;
  double host_budget_bytes = 0;
  Timing timing = Timing::kProcessorOnly;
  bool has_inputs = false;  ///< Otherwise each stage is taken to follow the one before.
  std::vector<Stage> stages;
  Outcome outcome = Outcome::kSucceeded;
  std::string error;
  std::optional<size_t> failed_stage;
  std::vector<Launch> launches;
};

}  // namespace riffle::report
