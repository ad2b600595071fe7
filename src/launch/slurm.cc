#include "launch/slurm.h"

#include <iterator>
#include <sstream>

#include <fmt/ranges.h>

#include "base/machine.h"
#include "comm/early_stop.h"

namespace riffle::slurm {
namespace {

constexpr std::chrono::seconds kPatience(20);

std::string JobId() { return std::to_string(machine::IntegerVariable("SLURM_JOB_ID").value_or(0)); }

std::string Query(const std::string& format) {
  // --all, or a hidden partition's job is not shown.
  const Command squeue{{"squeue", "--noheader", "--all", "--states=all", "--jobs=" + JobId(),
                        "--format=%A " + format}};
  // The id of an array's last task names the whole array too.
  std::istringstream lines(OutputOf(squeue, kPatience).value_or(""));
  for (std::string id, rest; lines >> id && lines.get() && std::getline(lines, rest);) {
    if (id == JobId()) return rest;
  }
  return "";
}

/// Elsewhere srun complains of being told not to bind.
bool BindsTasks() {
  std::istringstream lines(OutputOf({{"scontrol", "show", "config"}}, kPatience).value_or(""));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("TaskPlugin ")) continue;
    return line.contains("affinity") || line.contains("cgroup");
  }
  return true;
}

}  // namespace

bool IsInAllocation() { return machine::IntegerVariable("SLURM_JOB_ID") && IsOnPath("srun"); }

std::vector<std::string> Nodes() {
  const std::string list = Query("%N");
  if (list.empty()) return {};
  std::istringstream names(
      OutputOf({{"scontrol", "show", "hostnames", list}}, kPatience).value_or(""));
  return {std::istream_iterator<std::string>(names), {}};
}

std::optional<std::chrono::seconds> ParseDuration(const std::string& text) {
  std::istringstream in(text);
  int64_t seconds = 0;
  if (!(in >> seconds)) return std::nullopt;
  char separator = 0;
  for (int64_t field = 0; in >> separator >> field;) {
    seconds = seconds * (separator == '-' ? 24 : 60) + field;
  }
  return std::chrono::seconds(seconds);
}

std::optional<std::chrono::steady_clock::time_point> TimeToStop() {
  std::string left_text;
  std::string limit_text;
  std::istringstream(Query("%L %l")) >> left_text >> limit_text;
  const auto limit = ParseDuration(limit_text);
  if (!limit) return std::nullopt;
  // The time left of a job past its limit is "INVALID".
  return std::chrono::steady_clock::now() +
         ParseDuration(left_text).value_or(std::chrono::seconds(0)) - early_stop::MarginFor(*limit);
}

Command Step(const std::vector<std::string>& nodes, int tasks, std::vector<std::string> options) {
  Command step{{"srun", "--overlap", "--export=ALL", "--input=none",
                fmt::format("--nodes={}", nodes.size()), fmt::format("--ntasks={}", tasks),
                fmt::format("--nodelist={}", fmt::join(nodes, ","))}};
  static const bool binds = BindsTasks();
  if (binds) step.words.emplace_back("--cpu-bind=none");
  std::ranges::move(options, std::back_inserter(step.words));
  for (const char* name :
       {"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_NODE", "SLURM_NTASKS_PER_SOCKET",
        "SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_JOB_END_TIME"}) {
    step.variables[name] = std::nullopt;
  }
  return step;
}

int RestartCount() {
  return static_cast<int>(machine::IntegerVariable("SLURM_RESTART_COUNT").value_or(0));
}

bool Requeue(int most) {
  const std::string state = Query("%T");
  if (!state.empty() && state != "RUNNING") return true;  // Requeueing would undo a scancel.
  return RestartCount() < most && OutputOf({{"scontrol", "requeue", JobId()}}, kPatience);
}

void Cancel() { OutputOf({{"scancel", JobId()}}, kPatience); }

}  // namespace riffle::slurm
