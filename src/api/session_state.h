#pragma once

#include <functional>
#include <optional>

#include "comm/rank_context.h"
#include "exec/profile.h"
#include "riffle/options.h"

namespace riffle {

/// What a Session and its DataFrames share.
struct SessionState {
  void Configure(const SessionOptions& options);

  /// Runs a step of the job on all ranks, so that it fails on all or none.
  void Run(const std::function<void(RankContext&)>& step);

  int64_t start_micros = 0;  ///< What current_timestamp gives, on every rank.
  uint64_t seed = 0;         ///< Of rand().
  /// Call it before using the time and the seed in a script: the checkpoint of
  /// another is dropped, and its time and seed with it.
  void Expect(std::string_view script);

  /// Runs one statement that writes or prints, from its reading of the inputs on, unless the
  /// checkpoint says that it was done. `label` is the text that decides what it does. A statement
  /// commits at most one output, as its last act. After a SampleMissed it is run once more.
  void RunOnce(std::string_view label, const std::function<void()>& statement);

  /// The options that tables are read with: after a SampleMissed, they sample all rows.
  ReadOptions Adjusted(ReadOptions options) const;

  /// The whole command has succeeded, so its checkpoint can go.
  void Finish();

  bool samples_all_rows = false;
  Profile profile;
  Communicator comm;
  std::shared_ptr<Checkpoint> checkpoint;
  std::optional<RankContext> context;

 private:
  void RunWidening(const std::function<void()>& statement);
};

}  // namespace riffle
