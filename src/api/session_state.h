#pragma once

#include <functional>
#include <map>
#include <optional>

#include "api/function_registry.h"
#include "comm/rank_context.h"
#include "exec/profile.h"
#include "riffle/options.h"
#include "sql/catalog.h"

namespace riffle {

/// What a Session and its DataFrames share.
struct SessionState {
  /// Without `ranks`, on all that there are.
  explicit SessionState(const CallerRanks* ranks);

  void Configure(const SessionOptions& options);

  /// Runs a step of the job on all ranks, so that it fails on all or none.
  void Run(const std::function<void(RankContext&)>& step);
  bool is_running() const { return running_steps_ > 0; }

  /// Calls `make` on rank 0 alone, and gives its text, or its error, to all ranks.
  std::string FromRoot(const std::function<std::string()>& make);

  /// Within a step: sets the time that DataFrames are planned with, unless a checkpoint fixes it.
  void Tick();

  /// Runs steps that make one job for the user, with its progress if the options ask for that. Of
  /// nested calls, the outermost counts.
  void ShowProgress(const std::function<void()>& job);

  int64_t start_micros = 0;  ///< What current_timestamp gives, on every rank.
  uint64_t seed = 0;         ///< Of rand().
  /// Call it before using the time and the seed in a script: the checkpoint of
  /// another is dropped, and its time and seed with it.
  void Expect(std::string_view script);

  /// Runs one statement that writes or prints, from its reading of the inputs on, unless the
  /// checkpoint says that it was done. `label` is the text that decides what it does. A statement
  /// commits at most one output, as its last act. After a SampleMissed it is run once more.
  void RunOnce(std::string_view label, const std::function<void()>& statement);

  /// Runs a statement once more, with wider tables, if it throws SampleMissed.
  void RunWidening(const std::function<void()>& statement);

  /// Within a step: gives the views of DataFrames their wider plans, after a SampleMissed.
  void WidenViews();

  /// The options that tables are read with: after a SampleMissed, they sample all rows.
  ReadOptions Adjusted(ReadOptions options) const;

  /// The whole command has succeeded, so its checkpoint can go.
  void Finish();

  Owner releases_memory;  ///< It goes last.
  bool samples_all_rows = false;
  std::string label_prefix;  ///< What else decides the statements that are run now.
  Profile profile;
  Communicator comm;
  std::shared_ptr<Checkpoint> checkpoint;
  std::optional<RankContext> context;
  sql::Catalog catalog;
  CatalogRegistry functions{catalog, comm.size()};
  int batch_maps = 0;  ///< Counts the calls of mapInArrow.

  /// For each view of a DataFrame that reads sampled text, how to plan it again.
  std::map<std::weak_ptr<const Plan>, std::function<PlanPtr(SessionState&)>, std::owner_less<>>
      wider_views;

 private:
  int running_steps_ = 0;
  bool shows_progress_ = false;
};

namespace api {
class Session;

/// For riffle's own program.
SessionState& StateOf(const Session& session);
}  // namespace api

}  // namespace riffle
