#include "launch/cluster.h"

#include <list>
#include <span>

#include <dlfcn.h>
#include <fmt/ranges.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "base/file.h"
#include "base/machine.h"
#include "comm/mpi_family.h"
#include "launch/numa.h"
#include "launch/slurm.h"

namespace riffle {
namespace {

constexpr std::chrono::seconds kProbePatience(10);
constexpr size_t kProbesAtOnce = 64;

/// The one on PATH, or else the one installed with the MPI library.
std::string Mpirun() {
  Dl_info library{};
  if (IsOnPath("mpirun") || dladdr(dlsym(RTLD_DEFAULT, "MPI_Init"), &library) == 0) return "mpirun";
  const fs::path beside = fs::path(library.dli_fname).parent_path().parent_path() / "bin/mpirun";
  return fs::exists(beside) ? beside : "mpirun";
}

void SetUnlessSet(Command& command, const char* name, const char* value) {
  if (std::getenv(name) == nullptr) command.variables[name] = value;
}

}  // namespace

Cluster::Cluster(Launcher launcher, std::vector<std::string> hosts, int ranks)
    : is_in_allocation_(slurm::IsInAllocation()),
      uses_srun_(launcher == Launcher::kAuto ? is_in_allocation_ : launcher == Launcher::kSrun),
      hosts_(std::move(hosts)),
      ranks_(ranks) {
  if (uses_srun_ && !is_in_allocation_) {
    Fail<UsageError>("--launcher srun works inside a Slurm allocation; see riffle submit");
  }
  if (is_in_allocation_ && hosts_.empty()) {
    hosts_ = slurm::Nodes();
    if (hosts_.empty()) Fail("squeue lists no nodes for the job that SLURM_JOB_ID names");
    const int tasks = static_cast<int>(machine::IntegerVariable("SLURM_NTASKS").value_or(0));
    if (ranks_ == 0) ranks_ = tasks;
    follows_allocation_ = tasks > 0 && ranks_ == tasks;
  }
  const int count = std::max<int>(1, std::ssize(hosts_));
  if (ranks_ == 0) ranks_ = count * static_cast<int>(NumaDomains(machine::AllowedCores()).size());
  ranks_per_host_ = static_cast<int>(CeilDiv(ranks_, count));
}

int Cluster::ranks() const {
  return hosts_.empty() ? ranks_ : std::min<int>(ranks_, ranks_per_host_ * std::ssize(hosts_));
}

std::string Cluster::Describe() const {
  const int used = std::min<int>(ranks(), std::ssize(hosts_));
  return fmt::format("{} rank(s){}", ranks(), used > 0 ? fmt::format(" on {} host(s)", used) : "");
}

bool Cluster::mixes_output() const { return !uses_srun_ && !IsOpenMpi(); }

Command Cluster::Launch(const Command& program, const std::string& output) const {
  const std::vector<std::string> used(hosts_.begin(),
                                      hosts_.begin() + std::min<int>(ranks(), std::ssize(hosts_)));
  Command command = Start(used, ranks(), program);
  if (mixes_output()) command.words.insert(command.words.begin() + 1, {"-outfile-pattern", output});
  if (used.size() <= 1) {
    // Looking for networks takes longer than many jobs do.
    SetUnlessSet(command, "OMPI_MCA_pml", "ob1");
    SetUnlessSet(command, "OMPI_MCA_btl", "self,sm");
    SetUnlessSet(command, "UCX_MEM_EVENTS", "no");
  }
  if (ranks_per_host_ > std::ssize(machine::AllowedCores())) {
    SetUnlessSet(command, "OMPI_MCA_mpi_yield_when_idle", "1");
  }
  return command;
}

Command Cluster::Start(const std::vector<std::string>& hosts, int ranks,
                       const Command& program) const {
  Command command;
  std::vector<std::string>& words = command.words;
  if (uses_srun_) {
    command =
        slurm::Step(hosts, ranks,
                    {fmt::format("--mpi={}", SlurmMpiPlugin()), "--whole", "--kill-on-bad-exit=1"});
    if (!follows_allocation_) words.insert(words.end(), {"--overcommit", "--distribution=cyclic"});
  } else {
    words = {Mpirun(), "-n", std::to_string(ranks), "--bind-to", "none"};
    if (!hosts.empty()) {
      words.insert(words.end(), {"--host", fmt::to_string(fmt::join(hosts, ","))});
    }
    // Hydra deals ranks to hosts in turn, and passes on all variables, without being asked.
    if (IsOpenMpi()) {
      words.insert(words.end(), {"--stdin", "none", "--map-by", "node:OVERSUBSCRIBE"});
      for (const auto& [name, value] : program.variables) {
        if (value) words.insert(words.end(), {"-x", name});
      }
    } else {
      // Otherwise it kills the other ranks at once, and nobody can tell which one died.
      words.emplace_back("-disable-auto-cleanup");
    }
    // Whoever may run riffle as root may run its ranks so.
    command.variables = {{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                         {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                         {"SLURM_OVERLAP", "1"},
                         {"SLURM_JOB_END_TIME", std::nullopt}};
  }
  words.append_range(program.words);
  command.variables.insert(program.variables.begin(), program.variables.end());
  return command;
}

std::set<std::string> Cluster::Probe(const std::vector<std::string>& hosts) const {
  const File quiet = File::OpenToWrite("/dev/null", "/dev/null");
  std::set<std::string> live;
  for (size_t first = 0; first < hosts.size(); first += kProbesAtOnce) {
    const auto some =
        std::span(hosts).subspan(first, std::min(kProbesAtOnce, hosts.size() - first));
    std::list<Process> probes;
    for (const std::string& host : some) {
      probes.emplace_back(Start({host}, 1, {{"true"}}), quiet.descriptor(), quiet.descriptor());
    }
    const auto deadline = std::chrono::steady_clock::now() + kProbePatience;
    for (auto host = some.begin(); Process& probe : probes) {
      const auto left = deadline - std::chrono::steady_clock::now();
      if (probe.Wait(duration_cast<std::chrono::milliseconds>(left)) == 0) live.insert(*host);
      probe.AskToEnd();
      ++host;
    }
  }
  return live;
}

std::vector<std::string> Cluster::DropFailed(const std::string& suspect,
                                             std::set<std::string> live) {
  if (hosts_.size() <= 1) return {};
  const std::vector<std::string> allocated =
      is_in_allocation_ ? slurm::Nodes() : std::vector<std::string>();
  const bool is_unreliable = !suspect.empty() && ++blames_[suspect] > 1;
  live.erase(suspect);
  std::vector<std::string> doubtful;
  for (const std::string& host : hosts_) {
    if (!allocated.empty() && !std::ranges::contains(allocated, host)) {
      live.erase(host);
    } else if (!live.contains(host) && (host != suspect || !is_unreliable)) {
      doubtful.push_back(host);
    }
  }
  live.merge(Probe(doubtful));

  std::vector<std::string> kept;
  std::vector<std::string> dropped;
  for (const std::string& host : hosts_) (live.contains(host) ? kept : dropped).push_back(host);
  if (kept.empty()) return {};  // Then the fault is more likely the launcher's.
  if (!dropped.empty()) follows_allocation_ = false;
  hosts_ = std::move(kept);
  return dropped;
}

}  // namespace riffle
