#include "comm/rank_context.h"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <map>
#include <mutex>

#include "base/activity.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/file.h"
#include "base/machine.h"
#include "comm/launcher.h"

namespace riffle {
namespace {

/// What a rank needs beside its budget: libraries, stacks and MPI's buffers.
constexpr int64_t kProcessOverheadBytes = 64 * kMiB;

/// The rank's cores, counting one that n ranks may use as 1/n, within Slurm's and the cgroup's
/// grant.
int ShareOfCores(const std::vector<int>& own_cores, const std::vector<std::string>& node_masks) {
  std::map<int, int> users;
  for (const std::string& mask : node_masks) {
    for (const int core : ByteReader(mask).GetArray<int>()) ++users[core];
  }
  double share = 0;
  for (const int core : own_cores) share += 1.0 / users[core];
  const double ranks = node_masks.size();
  if (const auto quota = machine::CoreQuota()) share = std::min(share, std::ceil(*quota) / ranks);
  if (const auto granted = machine::IntegerVariable("SLURM_CPUS_ON_NODE")) {
    share = std::min(share, *granted / ranks);
  }
  // A batch script's lone process may use the cores of all the tasks that were asked for.
  const bool is_task = launcher::IsPresent() || !machine::IntegerVariable("SLURM_CPUS_ON_NODE");
  if (const auto granted = machine::IntegerVariable("SLURM_CPUS_PER_TASK"); granted && is_task) {
    share = std::min<double>(share, *granted);
  }
  return std::max(1, static_cast<int>(share + 0.01));
}

}  // namespace

Resources Resources::Divide(Communicator& comm, int threads, int64_t node_bytes,
                            const fs::path& scratch) {
  const std::vector<int> cores = machine::AllowedCores();
  ByteWriter mask;
  mask.PutArray(cores);
  const std::vector<std::string> node_masks = comm.AllGatherOnNode(mask.view());
  const auto node_ranks = std::ssize(node_masks);

  const int64_t least_bytes = kLeastBytesPerThread * std::max(threads, 1) * node_ranks;
  if (node_bytes == 0) {
    const int64_t usable = machine::MemoryLimit() - node_ranks * kProcessOverheadBytes;
    node_bytes = std::max(usable / 4 * 3, least_bytes);
  }
  if (node_bytes < least_bytes) {
    Fail<UsageError>("--memory {} is too small: the minimum is {} ({} for each rank and thread)",
                     FormatByteSize(node_bytes), FormatByteSize(least_bytes),
                     FormatByteSize(kLeastBytesPerThread));
  }

  Resources resources;
  resources.memory_bytes = node_bytes / node_ranks;
  resources.threads = threads > 0
                          ? threads
                          : std::min<int64_t>(ShareOfCores(cores, node_masks),
                                              resources.memory_bytes / kLeastBytesPerThread);
  if (comm.is_root() && threads > std::ssize(cores)) {
    Warn(fmt::format(
        "{} threads will share the {} core(s) in this rank's affinity mask{}", threads,
        cores.size(),
        comm.mpi() ? "; to widen it, pass mpirun --bind-to none or --map-by slot:PE=N" : ""));
  }
  resources.scratch = scratch.empty() ? machine::DefaultScratchFolder() : scratch;
  if (!scratch.empty()) File::Scratch(scratch);  // Refuses an unusable folder before any work.
  resources.tuning = Tuning::For(resources.memory_bytes, resources.threads);
  if (const char* settings = std::getenv("RIFFLE_TEST_TUNING")) resources.tuning.Override(settings);
  return resources;
}

RankContext::RankContext(Communicator& communicator, const Resources& resources)
    : Resources(resources),
      comm(communicator),
      budget(tuning.store_bytes),
      common_tuning(std::ranges::min(comm.AllGatherValues(tuning), {}, &Tuning::store_bytes)),
      most_threads(std::ranges::max(comm.AllGatherValues(threads))) {
  pool::SetMostIdleBytes(tuning.idle_bytes);
}

void RankContext::ForEachTask(int64_t count, const std::function<void(int64_t)>& task,
                              const std::function<void()>& while_waiting) const {
  std::mutex mutex;
  std::condition_variable helper_finished;
  std::exception_ptr failure;
  const auto guarded = [&](const std::function<void()>& action) {
    try {
      action();
    } catch (const Stopped&) {
      comm.RequestStop();
    } catch (...) {
      comm.RequestStop();
      const std::lock_guard lock(mutex);
      if (!failure) failure = std::current_exception();
    }
  };
  std::atomic<int64_t> next = 0;
  const auto work = [&] {
    for (int64_t index = next++; index < count; index = next++) {
      comm.ThrowIfStopped();
      task(index);
    }
  };

  size_t finished_helpers = 0;
  std::vector<std::jthread> helpers;
  while (std::ssize(helpers) + 1 < std::min<int64_t>(threads, count)) {
    helpers.emplace_back([&, callers = activity::Current()] {
      guarded([&] {
        const activity::Scope same(callers);
        work();
      });
      const std::lock_guard lock(mutex);
      ++finished_helpers;
      helper_finished.notify_one();
    });
  }
  guarded(work);
  const auto helpers_finish_soon = [&] {
    const activity::Scope waiting(activity::kWaiting);
    std::unique_lock lock(mutex);
    return helper_finished.wait_for(lock, std::chrono::microseconds(500),
                                    [&] { return finished_helpers == helpers.size(); });
  };
  while (!helpers_finish_soon()) {
    comm.Poll();
    guarded(while_waiting);
  }
  if (failure) std::rethrow_exception(failure);
  comm.ThrowIfStopped();
}

}  // namespace riffle
