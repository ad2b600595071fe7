#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "launch/process.h"

/// The Slurm job that this process is in, through Slurm's own commands.
namespace riffle::slurm {

bool IsInAllocation();

/// The nodes that the job still has, unlike SLURM_JOB_NODELIST. Empty if Slurm does not answer.
std::vector<std::string> Nodes();

/// When to begin stopping, so as to end before the time limit.
std::optional<std::chrono::steady_clock::time_point> TimeToStop();

/// Takes [[DAYS-]HOURS:]MINUTES:SECONDS, as squeue prints it.
std::optional<std::chrono::seconds> ParseDuration(const std::string& text);

/// Starts a step that may share the nodes with others, whatever the job's own task counts are.
Command Step(const std::vector<std::string>& nodes, int tasks, std::vector<std::string> options);

int RestartCount();

/// Requeues the job unless it is ending anyway, or has been restarted `most` times. Returns false
/// if the job is still running for want of that.
bool Requeue(int most);

void Cancel();

}  // namespace riffle::slurm
