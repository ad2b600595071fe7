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
  Profile profile;
  Communicator comm;
  std::optional<RankContext> context;
};

}  // namespace riffle
