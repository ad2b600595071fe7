#pragma once

#include <cstdint>
#include <string>
#include <vector>

// What `riffle doctor` finds out. Examine measures it, and Diagnose puts it into words.

namespace riffle::doctor {

/// The options of the job that is to be run. Zero or empty ones are left to riffle.
struct JobOptions {
  int threads = 0;
  int64_t memory_bytes = 0;
  std::string scratch;
  std::string output;
  std::string checkpoint;
};

enum class Medium : char { kDisk, kMemory, kNetwork };

/// A folder as one host sees it.
struct Folder {
  static void Fields(auto& self, auto visit) {
    visit(self.path, self.file_system, self.medium, self.free_bytes, self.is_shared, self.fault);
  }

  std::string path;
  std::string file_system;
  Medium medium = Medium::kDisk;
  double free_bytes = 0;
  bool is_shared = true;  ///< It holds what the root put there.
  std::string fault;      ///< Why it cannot be written.
};

struct Cores {
  int online = 0;
  int granted = 0;  ///< By Slurm and the cgroup, whatever the binding.
  int bound = 0;    ///< In any rank's affinity mask.
  int threads = 0;  ///< Of all ranks together.
  int fewest_threads = 0;
  int narrowest_mask = 0;
};

/// What the ranks sent in the tests of bandwidth, and how.
struct Traffic {
  double sent_within = 0;
  double tcp_within = 0;
  double sent_between = 0;
  double tcp_between = 0;
  double from_previous_rate = 0;  ///< Bytes a second, when each host sends only to the next.
};

struct Host {
  static void Fields(auto& self, auto visit) {
    visit(self.name, self.ranks, self.cores, self.memory_bytes, self.budget_bytes, self.scratch,
          self.write_rate, self.read_rate, self.output, self.checkpoint, self.traffic,
          self.interface, self.rdma_device);
  }

  std::string name;
  int ranks = 0;
  Cores cores;
  double memory_bytes = 0;
  double budget_bytes = 0;
  Folder scratch;
  double write_rate = 0;
  double read_rate = 0;
  Folder output;
  Folder checkpoint;
  Traffic traffic;
  std::string interface;    ///< The one that carried most of the TCP traffic.
  std::string rdma_device;  ///< One with an active port.
};

enum class Launch : char { kNone, kMpirun, kSrun, kSupervisor };

struct Checkup {
  JobOptions options;
  Launch launch = Launch::kNone;
  int ranks = 1;
  int64_t started_tasks = 1;  ///< More than `ranks` if MPI has not joined them.
  int64_t allocated_nodes = 0;
  std::string mpi_library;
  std::vector<std::string> mpi_settings;
  std::string refused_memory;  ///< Why a job would not start with `options`.
  std::vector<Host> hosts;
  double within_rate = 0;  ///< All-to-all, in bytes a second that the average host sends.
  double between_rate = 0;
  double collective_seconds = 0;
};

}  // namespace riffle::doctor
