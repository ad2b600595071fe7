#pragma once

#include <filesystem>
#include <vector>

namespace riffle {

/// The `allowed` cores by NUMA domain; one group of all of them unless the domains are equal.
/// Tests pass another `root` for /sys.
std::vector<std::vector<int>> NumaDomains(const std::vector<int>& allowed,
                                          const std::filesystem::path& root = "/");

/// Keeps this rank to one domain, if the node's ranks divide evenly among them. Ranks bind
/// themselves, since launchers disagree on how to ask for that. Later threads inherit it.
void BindToNumaDomain(int ranks);

}  // namespace riffle
