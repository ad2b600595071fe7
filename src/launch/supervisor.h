#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "launch/cluster.h"

namespace riffle {

/// A riffle command, with what its supervisor has to know of it.
struct SupervisedJob {
  std::vector<std::string> words;  ///< From the verb on, with --checkpoint.
  std::string checkpoint;
  std::string command;           ///< As SessionOptions has it.
  bool has_default_checkpoint;   ///< The user did not name the folder.
  bool replaces_other_commands;  ///< The folder is only for jobs with this output.
  bool reads_standard_input;
  std::optional<std::string> profile;  ///< Its --profile, perhaps empty; none if it takes none.
};

struct SupervisorOptions {
  Launcher launcher = Launcher::kAuto;
  std::vector<std::string> hosts;
  int ranks = 0;
  int retries = 3;
  std::chrono::seconds patience{20};  ///< How long a rank may be silent.
  int requeues = 0;                   ///< How often a batch job may put itself back in the queue.
  std::string report;                 ///< The page to write, if any.
};

/// Launches the job until it ends by itself, and returns its exit status. Handles signals, so
/// call it before any thread starts.
int Supervise(const SupervisedJob& job, const SupervisorOptions& options);

}  // namespace riffle
