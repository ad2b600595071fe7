#include "base/litter.h"

#include <mutex>
#include <set>

#include "base/file.h"

namespace riffle {
namespace {

std::mutex registry_mutex;
std::set<fs::path> registry;

void Remove(const fs::path& folder) {
  // Other threads and ranks may be adding or removing files at the same time.
  constexpr int kAttempts = 20;
  std::error_code error;
  for (int attempt = 0; attempt < kAttempts && fs::exists(folder, error); ++attempt) {
    fs::remove_all(folder, error);
  }
}

}  // namespace

Litter::Litter(fs::path folder) : folder_(std::move(folder)) {
  const std::lock_guard lock(registry_mutex);
  registry.insert(folder_);
}

Litter::~Litter() {
  const std::lock_guard lock(registry_mutex);
  if (registry.erase(folder_) > 0) Remove(folder_);
}

void Litter::Keep() {
  const std::lock_guard lock(registry_mutex);
  registry.erase(folder_);
}

void Litter::RemoveAll() {
  registry_mutex.lock();  // For good: no new folder may appear before the process ends.
  for (const fs::path& folder : registry) Remove(folder);
}

}  // namespace riffle
