#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

/// What this process may use of its machine, by the affinity mask, the cgroup and Slurm.
namespace riffle::machine {

std::optional<int64_t> IntegerVariable(const char* name);

std::string HostName();

/// The cores in the affinity mask.
std::vector<int> AllowedCores();

/// The memory that the job may use on this node. Tests pass another `root` for /proc and /sys.
int64_t MemoryLimit(const std::filesystem::path& root = "/");

/// The cores' worth of time that the cgroup grants, if it sets a quota.
std::optional<double> CoreQuota(const std::filesystem::path& root = "/");

/// The first temporary folder of Slurm's or the system's that is writable and not in RAM.
std::filesystem::path DefaultScratchFolder();

/// Processor time used by all threads so far.
double CpuSeconds();

/// The most memory that the process has had in RAM.
int64_t PeakResidentBytes();

}  // namespace riffle::machine
