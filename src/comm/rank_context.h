#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "base/counters.h"
#include "base/memory_budget.h"
#include "base/tuning.h"
#include "comm/communicator.h"

namespace riffle {

class Checkpoint;

/// What one rank has to work with.
struct Resources {
  int threads = 1;
  int64_t memory_bytes = 0;
  std::filesystem::path scratch;
  Tuning tuning;

  /// Collective. Shares each node's cores and memory among its ranks. Zero or empty arguments
  /// are taken from the machine; `node_bytes` is for all ranks on the node together.
  static Resources Divide(Communicator& comm, int threads, int64_t node_bytes,
                          const std::filesystem::path& scratch);
};

/// Everything that an operator needs of the rank that it runs on.
struct RankContext : Resources {
  /// Collective.
  RankContext(Communicator& communicator, const Resources& resources);

  /// Runs task(0) to task(count - 1) on the rank's threads, the caller's among them, which calls
  /// `while_waiting` once it has no task left. The first exception stops the rest and is rethrown.
  void ForEachTask(
      int64_t count, const std::function<void(int64_t)>& task,
      const std::function<void()>& while_waiting = [] {}) const;

  Communicator& comm;
  MemoryBudget budget;
  Counters counters{};
  Traffic traffic{};
  /// The least of every rank's sizes and the most threads: all ranks decide alike from these.
  Tuning common_tuning;
  int most_threads;
  Checkpoint* checkpoint = nullptr;  ///< The session's, if it has one.
  bool has_printed = false;  ///< On the root: rows of this statement have gone to standard output.
  /// Collective checks that scans leave, which run after each stage and before its result is kept.
  std::vector<std::function<void()>> stage_checks;
};

}  // namespace riffle
