#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "comm/rank_context.h"

namespace riffle {

/// What one rank did in each stage of a job.
class Profile {
 public:
  /// Runs a stage and records its counters, also if it fails. `details` are decisions worth
  /// keeping.
  void RunStage(RankContext& context, const std::string& name,
                const std::vector<std::string>& details, const std::function<void()>& stage);

  /// Records a stage that the checkpoint held.
  void AddRestored(RankContext& context, const std::string& name,
                   const std::vector<std::string>& details);

  size_t stage_count() const { return headings_.size(); }

  /// The stages from `first` on, with their totals over all ranks, for people. Collective.
  std::string Describe(Communicator& comm, size_t first) const;

  void RecordFailure(const std::string& message) { failure_ = message; }

  /// Collective. The root writes the records of all ranks.
  void Write(Communicator& comm, const std::string& path) const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Measures {
    std::array<int64_t, kCounterNames.size()> counters;
    double seconds;
    double cpu_seconds;
    int64_t peak_memory_bytes;
    int64_t memory_budget_bytes;
    int64_t threads;
  };

  struct Heading {
    std::string name;
    std::vector<std::string> details;
    bool restored = false;
  };

  Clock::time_point start_ = Clock::now();
  std::vector<Heading> headings_;
  std::vector<Measures> measures_;
  std::string failure_;
};

}  // namespace riffle
