#include "report/doctor/examine.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <thread>

#include <sched.h>
#include <unistd.h>

#include "base/archive.h"
#include "base/error.h"
#include "base/launch_place.h"
#include "base/machine.h"
#include "comm/launcher.h"
#include "comm/mpi_family.h"
#include "comm/rank_context.h"
#include "report/doctor/folder_probe.h"
#include "report/doctor/network_probe.h"

namespace riffle::doctor {
namespace {

using machine::IntegerVariable;

/// What the ranks of a host tell each other.
struct Neighbour {
  static void Fields(auto& self, auto visit) {
    visit(self.threads, self.budget_bytes, self.mask, self.traffic);
  }

  int threads = 0;
  int64_t budget_bytes = 0;
  std::vector<int> mask;
  Traffic traffic;
};

int GrantedCores() {
  int64_t cores = 0;
  // A thread that asks for every core gets those of its cpuset.
  std::jthread([&] {
    cpu_set_t all;
    std::memset(&all, 0xFF, sizeof(all));
    sched_setaffinity(0, sizeof(all), &all);
    cores = std::ssize(machine::AllowedCores());
  }).join();
  if (const auto quota = machine::CoreQuota()) cores = std::min<int64_t>(cores, std::ceil(*quota));
  return static_cast<int>(std::min(cores, IntegerVariable("SLURM_CPUS_ON_NODE").value_or(cores)));
}

void AddNeighbours(const std::vector<std::string>& neighbours, Host& host) {
  host.ranks = static_cast<int>(neighbours.size());
  host.cores = {.online = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)),
                .granted = GrantedCores(),
                .fewest_threads = INT32_MAX,
                .narrowest_mask = INT32_MAX};
  host.traffic = {};
  std::set<int> bound;
  for (const std::string& bytes : neighbours) {
    const auto rank = Unarchive<Neighbour>(bytes);
    bound.insert(rank.mask.begin(), rank.mask.end());
    host.cores.threads += rank.threads;
    host.cores.fewest_threads = std::min(host.cores.fewest_threads, rank.threads);
    host.cores.narrowest_mask = std::min<int>(host.cores.narrowest_mask, std::ssize(rank.mask));
    host.budget_bytes += static_cast<double>(rank.budget_bytes);
    host.traffic.sent_within += rank.traffic.sent_within;
    host.traffic.tcp_within += rank.traffic.tcp_within;
    host.traffic.sent_between += rank.traffic.sent_between;
    host.traffic.tcp_between += rank.traffic.tcp_between;
    host.traffic.from_previous_rate += rank.traffic.from_previous_rate;
  }
  host.cores.bound = static_cast<int>(bound.size());
}

void DescribeLaunch(Checkup& checkup) {
  if (const auto place = PlaceUnderMpirun()) {
    checkup.launch = Launch::kMpirun;
    checkup.started_tasks = place->ranks;
  } else if (const auto tasks = IntegerVariable("SLURM_STEP_NUM_TASKS")) {
    checkup.launch = Launch::kSrun;
    checkup.started_tasks = *tasks;
  } else if (launcher::IsPresent()) {
    checkup.launch = Launch::kMpirun;
  }
  if (launcher::IsSupervised()) checkup.launch = Launch::kSupervisor;
  checkup.allocated_nodes = IntegerVariable("SLURM_JOB_NUM_NODES").value_or(0);
  checkup.mpi_library = MpiLibrary();
  for (const char* name :
       {"OMPI_MCA_pml", "OMPI_MCA_btl", "OMPI_MCA_mtl", "OMPI_MCA_btl_tcp_if_include",
        "OMPI_MCA_btl_tcp_if_exclude", "UCX_TLS", "UCX_NET_DEVICES", "FI_PROVIDER"}) {
    const char* value = std::getenv(name);
    if (value != nullptr && (IsOpenMpi() || !std::string_view(name).starts_with("OMPI"))) {
      checkup.mpi_settings.push_back(fmt::format("{}={}", name, value));
    }
  }
}

}  // namespace

Checkup Examine(Communicator& comm, const JobOptions& options) {
  Checkup checkup{.options = options, .ranks = comm.size()};
  DescribeLaunch(checkup);
  Host host{.name = machine::HostName(),
            .memory_bytes = static_cast<double>(machine::MemoryLimit())};
  Resources resources;
  const auto divide = [&](int64_t memory_bytes) {
    comm.RunTogether(
        [&] { resources = Resources::Divide(comm, options.threads, memory_bytes, ""); });
  };
  try {
    divide(options.memory_bytes);
  } catch (const UsageError& error) {
    checkup.refused_memory = error.what();
    divide(0);
  }

  comm.RunTogether([&] {
    const int leader = std::stoi(comm.AllGatherOnNode(std::to_string(comm.rank()))[0]);
    const bool leads = leader == comm.rank();
    RankContext context(comm, resources);
    ProbeNetwork(context, comm.AllGatherValues(leader), checkup, host);
    const std::vector<std::string> neighbours = comm.AllGatherOnNode(Archive(Neighbour{
        resources.threads, resources.memory_bytes, machine::AllowedCores(), host.traffic}));
    host.output = ProbeSharedFolder(comm, options.output.empty() ? "." : options.output, leads);
    if (!options.checkpoint.empty()) {
      host.checkpoint = ProbeSharedFolder(comm, options.checkpoint, leads);
    }
    if (leads) {
      AddNeighbours(neighbours, host);
      ProbeScratch(options.scratch.empty() ? resources.scratch.native() : options.scratch, host);
    }
    for (const std::string& bytes : comm.Gather(leads ? Archive(host) : "")) {
      if (!bytes.empty()) checkup.hosts.push_back(Unarchive<Host>(bytes));
    }
  });
  return checkup;
}

}  // namespace riffle::doctor
