#include "base/machine.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>

#include <linux/magic.h>
#include <sched.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/byte_size.h"
#include "base/file.h"

namespace riffle::machine {
namespace {

/// The process's cgroup for `controller` and its ancestors, whose limits apply as well.
std::vector<fs::path> CgroupFolders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    const bool version2 = controllers.empty();
    if (!version2 && (',' + controllers + ',').find(',' + controller + ',') == std::string::npos) {
      continue;
    }
    folders.push_back(root / "sys/fs/cgroup" / controllers);
    for (const fs::path& name : fs::path(path).relative_path()) {
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

/// The positive numbers that a file starts with; "max" and -1 mean no limit.
std::vector<int64_t> LimitsIn(const fs::path& path) {
  std::vector<int64_t> numbers;
  std::ifstream file(path);
  for (int64_t number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

/// From a file of lines like "Name: 123 kB".
std::optional<int64_t> BytesIn(const fs::path& path, std::string_view label) {
  std::ifstream file(path);
  int64_t kibibytes = 0;
  for (std::string word; file >> word;) {
    if (word == label && file >> kibibytes) return kibibytes * kKiB;
  }
  return std::nullopt;
}

int64_t AvailableMemory(const fs::path& root) {
  return BytesIn(root / "proc/meminfo", "MemAvailable:")
      .value_or(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

bool IsWritableDisk(const char* folder) {
  struct statfs status{};
  return folder != nullptr && access(folder, W_OK | X_OK) == 0 && statfs(folder, &status) == 0 &&
         status.f_type != TMPFS_MAGIC && status.f_type != RAMFS_MAGIC;
}

}  // namespace

std::optional<int64_t> IntegerVariable(const char* name) {
  const char* text = std::getenv(name);
  int64_t value = 0;
  if (text == nullptr || std::from_chars(text, text + std::strlen(text), value).ec != std::errc()) {
    return std::nullopt;
  }
  return value;
}

std::string HostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::vector<int> AllowedCores() {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  if (sched_getaffinity(0, sizeof(mask), &mask) != 0) return {0};
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) cores.push_back(core);
  }
  return cores;
}

int64_t MemoryLimit(const fs::path& root) {
  int64_t limit = AvailableMemory(root);
  const auto lower_to = [&](int64_t bytes) {
    if (bytes > 0) limit = std::min(limit, bytes);  // To Slurm, 0 is the whole node.
  };
  for (const fs::path& folder : CgroupFolders(root, "memory")) {
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      std::ranges::for_each(LimitsIn(folder / name), lower_to);
    }
  }
  lower_to(IntegerVariable("SLURM_MEM_PER_NODE").value_or(0) * kMiB);
  lower_to(IntegerVariable("SLURM_MEM_PER_CPU").value_or(0) * kMiB *
           IntegerVariable("SLURM_CPUS_ON_NODE").value_or(1));
  return limit;
}

std::optional<double> CoreQuota(const fs::path& root) {
  std::optional<double> cores;
  for (const fs::path& folder : CgroupFolders(root, "cpu")) {
    std::vector<int64_t> quota_and_period;
    for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      std::ranges::copy(LimitsIn(folder / name), std::back_inserter(quota_and_period));
    }
    if (quota_and_period.size() != 2) continue;
    const double granted = static_cast<double>(quota_and_period[0]) / quota_and_period[1];
    cores = std::min(granted, cores.value_or(granted));
  }
  return cores;
}

fs::path DefaultScratchFolder() {
  const std::initializer_list<const char*> candidates = {
      std::getenv("SLURM_TMPDIR"), std::getenv("TMPDIR"), "/tmp", "/var/tmp", "."};
  const auto* disk = std::ranges::find_if(candidates, IsWritableDisk);
  return disk == candidates.end() ? "/var/tmp" : *disk;
}

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// getrusage would count the parent's memory from before exec.
int64_t PeakResidentBytes() { return BytesIn("/proc/self/status", "VmHWM:").value_or(0); }

}  // namespace riffle::machine
