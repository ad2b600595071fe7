#pragma once

#include <memory>
#include <string>
#include <vector>

#include "launch/process.h"
#include "launch/socket.h"

namespace riffle {

/// A job submitted with --no-kill outlives any node, even the one with its batch script: Slurm
/// would then leave it running, idle, until its time limit. So tasks on other nodes hold a
/// connection to this process, and requeue the job if that breaks before they are dismissed.
class BatchGuard {
 public:
  static constexpr const char* kVariable = "RIFFLE_BATCH_GUARD";

  BatchGuard(const std::vector<std::string>& nodes, int most_requeues,
             std::chrono::seconds patience);
  BatchGuard(const BatchGuard&) = delete;
  BatchGuard& operator=(const BatchGuard&) = delete;
  ~BatchGuard();

  /// All that a process with kVariable set does.
  static void Stand(const std::string& invitation);

 private:
  Listener listener_{/*is_local=*/false};
  std::vector<std::unique_ptr<Process>> steps_;
};

}  // namespace riffle
