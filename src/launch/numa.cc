#include "launch/numa.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <sched.h>

#include "base/file.h"
#include "base/launch_place.h"
#include "base/machine.h"

namespace riffle {

using machine::IntegerVariable;

std::vector<std::vector<int>> NumaDomains(const std::vector<int>& allowed, const fs::path& root) {
  std::map<std::string, std::vector<int>> by_node;
  for (const int core : allowed) {
    std::string node;
    std::error_code ignored;
    const fs::path folder = root / fmt::format("sys/devices/system/cpu/cpu{}", core);
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      if (entry.path().filename().native().starts_with("node")) node = entry.path().filename();
    }
    by_node[node].push_back(core);
  }
  std::vector<std::vector<int>> domains;
  for (auto& [node, cores] : by_node) {
    // Every rank gets the same share of the rows.
    if (cores.size() * by_node.size() != allowed.size()) return {allowed};
    domains.push_back(std::move(cores));
  }
  return domains;
}

void BindToNumaDomain(int ranks) {
  auto [all, place, neighbours] = PlaceUnderMpirun().value_or(MpirunPlace{});
  if (neighbours == 0) {
    const int64_t nodes = IntegerVariable("SLURM_STEP_NUM_NODES").value_or(0);
    if (nodes == 0 || ranks % nodes != 0) return;
    place = IntegerVariable("SLURM_LOCALID").value_or(0);
    neighbours = ranks / nodes;
  }
  const std::vector<std::vector<int>> domains = NumaDomains(machine::AllowedCores());
  if (domains.size() < 2 || neighbours % domains.size() != 0) return;
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int core : domains[place % domains.size()]) CPU_SET(core, &mask);
  sched_setaffinity(0, sizeof(mask), &mask);
}

}  // namespace riffle
