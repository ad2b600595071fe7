#include "api/session_state.h"

#include "base/error.h"
#include "comm/launcher.h"
#include "io/checkpoint.h"

namespace riffle {

void SessionState::Configure(const SessionOptions& options) {
  comm.RunTogether([&] {
    launcher::CheckConnected(comm.size());
    context.emplace(
        comm, Resources::Divide(comm, options.threads, options.memory_bytes, options.scratch));
    Checkpoint::Origin origin = comm.AllGatherValues(Checkpoint::Origin::Now())[0];
    checkpoint.reset();
    if (!options.checkpoint.empty()) {
      checkpoint = std::make_shared<Checkpoint>(comm, options.checkpoint, options.command);
      context->checkpoint = checkpoint.get();
      origin = checkpoint->origin();
    }
    start_micros = origin.start_micros;
    seed = origin.seed;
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

void SessionState::Expect(std::string_view script) {
  if (!checkpoint) return;
  checkpoint->Expect(script);
  start_micros = checkpoint->origin().start_micros;
  seed = checkpoint->origin().seed;
}

void SessionState::RunOnce(std::string_view label, const std::function<void()>& statement) {
  if (!checkpoint || checkpoint->is_running()) return RunWidening(statement);
  try {
    bool is_needed = false;
    Run([&](RankContext& /*rank*/) { is_needed = checkpoint->Begin(label); });
    if (!is_needed) return;
    RunWidening(statement);
    Run([&](RankContext& /*rank*/) { checkpoint->End(); });
  } catch (...) {
    checkpoint->Abandon();
    throw;
  }
}

void SessionState::RunWidening(const std::function<void()>& statement) {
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

void SessionState::Finish() {
  if (!checkpoint) return;
  Run([&](RankContext& /*rank*/) { checkpoint->Remove(); });
  context->checkpoint = nullptr;
  checkpoint.reset();
}

}  // namespace riffle
