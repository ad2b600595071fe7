#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "comm/rank_context.h"

namespace riffle {

class Error;
struct Extent;
struct JobRecord;
struct StageOutline;
struct StageTotals;

/// What one rank did in each stage of a job. All ranks record the same stages, also if one fails.
class Profile {
 public:
  using Clock = std::chrono::steady_clock;

  Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;
  ~Profile();

  /// Until Finish, the profile says that it is unfinished, and is written to `path` now and then
  /// between stages, so that a job that is killed leaves one too.
  void Begin(std::vector<std::string> command, std::string path);
  void Finish() { interim_path_.clear(); }

  /// Whether somebody is known to want the figures that cost time to find.
  bool is_wanted() const { return !interim_path_.empty(); }

  /// The stages that follow are this statement's, or nobody's if it is empty.
  void NoteStatement(std::string_view sql);

  /// Runs a stage and records its figures, also if it fails. It reads about `rows`. Collective.
  void RunStage(RankContext& context, StageOutline outline, int64_t rows,
                const std::function<void()>& stage);

  /// Within a stage: it has left this rank `own` of `count` partitions, from number `first` on.
  void NotePartitions(uint32_t count, uint32_t first, std::span<const Extent> own);

  int stage_count() const;
  std::span<const StageOutline> outlines() const;

  /// The figures of the stages from `first` on, over all ranks. Collective.
  std::vector<StageTotals> Totals(Communicator& comm, int first) const;

  /// Of those since a stage last began, the first counts. `rank` is where it happened.
  void RecordFailure(const Error& error, int rank);
  void ForgetFailure();

  /// Collective. The root writes the records of all ranks.
  void Write(Communicator& comm, const std::string& path) const;

  /// How far this rank has got.
  struct Status {
    int stages_begun = 0;
    std::string stage_name;   ///< Empty between stages.
    Clock::time_point since;  ///< When the stage, or the gap, began.
    int64_t done = 0;         ///< Of `total`.
    int64_t total = 0;
    int64_t rows = 0;
    int64_t bytes_spilled = 0;  ///< By all stages so far.
    int64_t rows_written = 0;   ///< By the stages that have ended.
  };

  /// Thread-safe.
  Status status(const RankContext& context) const;

 private:
  struct State;

  void BeginStage(RankContext& context, StageOutline outline, int64_t rows);
  void EndStage(RankContext& context);
  void WriteIfDue(Communicator& comm);
  JobRecord Gather(Communicator& comm, int first_stage) const;

  std::string interim_path_;
  std::unique_ptr<State> state_;
};

}  // namespace riffle
