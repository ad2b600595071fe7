#include "api/session_state.h"

#include <chrono>
#include <random>

#include "base/error.h"
#include "comm/launcher.h"

namespace riffle {

void SessionState::Configure(const SessionOptions& options) {
  comm.RunTogether([&] {
    launcher::CheckSlurmStep(comm.size());
    context.emplace(
        comm, Resources::Divide(comm, options.threads, options.memory_bytes, options.scratch));
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    start_micros = comm.AllGatherValues(now / std::chrono::microseconds(1))[0];
    seed = comm.AllGatherValues(std::random_device()())[0];
  });
}

void SessionState::Run(const std::function<void(RankContext&)>& step) {
  if (!context) Configure({});
  try {
    comm.RunTogether([&] { step(*context); });
  } catch (const Error& error) {
    profile.RecordFailure(error.what());
    throw;
  }
}

}  // namespace riffle
