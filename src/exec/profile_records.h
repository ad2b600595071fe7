#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/counters.h"
#include "exec/operators.h"

// What a Profile collects, for those who present it.

namespace riffle {

/// One rank's figures for one stage.
struct Measures {
  std::array<int64_t, kCounterNames.size()> counters{};
  std::array<int64_t, kMostRankGroups> traffic{};
  std::array<double, activity::kWaiting> thread_seconds{};
  double start_seconds = 0;
  double seconds = 0;
  double cpu_seconds = 0;
  int64_t peak_memory_bytes = 0;
  int64_t memory_budget_bytes = 0;
  int64_t sufficient_memory_bytes = 0;  ///< With which it would not have spilled; 0 if unknown.
  int64_t threads = 0;
  uint32_t partitions = 0;  ///< Of all ranks; 0 unless the stage ends in an exchange.
};

/// The rows of neighbouring partitions. A stage has at most kMost of these.
struct PartitionBar {
  static constexpr uint32_t kMost = 256;

  uint32_t index = 0;
  int64_t rows = 0;
  int64_t largest = 0;
};

struct OperatorFigures {
  int64_t rows = 0;
  double seconds = 0;
};

struct StageRecord {
  static void Fields(auto& self, auto visit) { visit(self.measures, self.bars, self.operators); }

  Measures measures;
  std::vector<PartitionBar> bars;
  std::vector<OperatorFigures> operators;  ///< In the order of StageOutline::Operators.
};

struct RankRecord {
  static void Fields(auto& self, auto visit) { visit(self.host, self.seconds, self.stages); }

  std::string host;
  double seconds = 0;  ///< Its clock, when all ranks looked at theirs.
  std::vector<StageRecord> stages;
};

/// A stage's figures over all ranks.
struct StageTotals {
  static void Fields(auto& self, auto visit) {
    visit(self.counters, self.seconds, self.cpu_seconds, self.operators);
  }

  static StageTotals Of(std::span<const RankRecord> ranks, size_t stage);

  std::array<int64_t, kCounterNames.size()> counters{};
  double seconds = 0;  ///< The longest.
  double cpu_seconds = 0;
  std::vector<OperatorFigures> operators;
};

struct JobFailure {
  std::string message;
  int rank = 0;
  std::optional<int> stage;
  bool is_early_stop = false;
};

struct StatementRecord {
  std::string sql;
  int first_stage = 0;
  int end_stage = 0;
};

struct JobRecord {
  std::chrono::system_clock::time_point started = std::chrono::system_clock::now();
  std::vector<std::string> command;
  std::vector<StatementRecord> statements;
  std::optional<JobFailure> failure;
  bool is_finished = false;
  std::span<const StageOutline> outlines;
  std::vector<RankRecord> ranks;  ///< Only on the root.
};

/// The text of a profile's file.
std::string ProfileJson(const JobRecord& job);

}  // namespace riffle
