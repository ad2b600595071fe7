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

void SessionState::RunOnce(std::string_view /*label*/, const std::function<void()>& statement) {
  Run([](RankContext& rank) { rank.has_printed = false; });
  try {
    return statement();
  } catch (const SampleMissed& missed) {
    if (samples_all_rows) throw;
    if (comm.Any(context->has_printed)) {
      Fail("{}; rows have already been printed: pass --schema, or --option samplingRatio=1",
           missed.what());
    }
    if (comm.is_root()) {
      Warn(fmt::format("{}; starting again after reading the whole input", missed.what()));
    }
  }
  samples_all_rows = true;
  profile.RecordFailure("");
  statement();
}

ReadOptions SessionState::Adjusted(ReadOptions options) const {
  if (samples_all_rows) options.options["samplingRatio"] = "1";
  return options;
}

void SessionState::Finish() {}

}  // namespace riffle
