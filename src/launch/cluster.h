#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "launch/process.h"

namespace riffle {

enum class Launcher { kAuto, kMpirun, kSrun };
inline constexpr std::array kLauncherNames = {"auto", "mpirun", "srun"};

/// The hosts that a job may still use, and how to start its ranks on them.
class Cluster {
 public:
  /// Without `hosts`, takes the Slurm allocation's nodes, or else this machine. With 0 `ranks`,
  /// takes the allocation's tasks, or else one for each NUMA domain of each host.
  Cluster(Launcher launcher, std::vector<std::string> hosts, int ranks);

  /// Empty if the job keeps to this machine.
  const std::vector<std::string>& hosts() const { return hosts_; }
  bool is_in_allocation() const { return is_in_allocation_; }
  int ranks() const;
  std::string Describe() const;

  /// Runs `program` as the ranks; its variables reach all of them.
  Command Launch(const Command& program, const std::string& output) const;

  /// Whether the launcher reports failures on standard output, as MPICH's does. Then Launch sends
  /// the ranks' own to the path `output`.
  bool mixes_output() const;

  /// After a failure that is blamed on `suspect`, drops the hosts that are not known to be `live`
  /// and cannot start a program, and a host that is blamed for the second time. Returns those.
  std::vector<std::string> DropFailed(const std::string& suspect, std::set<std::string> live);

 private:
  Command Start(const std::vector<std::string>& hosts, int ranks, const Command& program) const;
  std::set<std::string> Probe(const std::vector<std::string>& hosts) const;

  bool is_in_allocation_;
  bool uses_srun_;
  std::vector<std::string> hosts_;
  int ranks_;
  int ranks_per_host_ = 0;
  bool follows_allocation_ = false;  // Slurm knows where it has room for each rank.
  std::map<std::string, int> blames_;
};

}  // namespace riffle
