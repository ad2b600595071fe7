#pragma once

#include <string>
#include <vector>

#include "launch/heartbeat.h"

namespace riffle {

/// This process, if `riffle run` started it as a rank.
class SupervisedRank {
 public:
  /// Handles signals, starts the heartbeat and binds the rank, so call it before any thread starts.
  SupervisedRank();

  /// The job's command line, from the verb on, and its standard input. Fails unless MPI has joined
  /// all the ranks that were started.
  std::vector<std::string> TakeOverCommand(int ranks) const;

  /// The supervisor ends with this status. The rank should end with 0, or its launcher complains.
  void ReportExit(int status) const { heartbeat_->ReportExit(status); }

 private:
  std::optional<Heartbeat> heartbeat_;
};

}  // namespace riffle
