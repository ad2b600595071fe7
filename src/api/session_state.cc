#include "api/session_state.h"

#include "api/plugins.h"
#include "base/default_rounding.h"
#include "base/error.h"
#include "comm/launcher.h"
#include "exec/progress.h"
#include "io/checkpoint.h"
#include "sql/warehouse/warehouse.h"

namespace riffle {

SessionState::SessionState(const CallerRanks* ranks)
    : comm(ranks != nullptr ? Communicator(*ranks) : Communicator()),
      catalog({[this]() -> RankContext& { return *context; },
               [this](ReadOptions options) { return Adjusted(std::move(options)); }}) {
  if (comm.is_guest()) releases_memory = Owner(nullptr, [](void*) { pool::ReleaseIdle(); });
}

void SessionState::Configure(const SessionOptions& options) {
  const DefaultRounding rounding;
  comm.RunTogether([&] {
    if (options.threads < 0 || options.memory_bytes < 0) {
      Fail<UsageError>("a session's threads and memory cannot be negative");
    }
    if (!comm.is_guest()) launcher::CheckConnected(comm.size());
    const int threads = options.threads == 0 && !comm.allows_threads() ? 1 : options.threads;
    context.emplace(comm, Resources::Divide(comm, threads, options.memory_bytes, options.scratch));
    catalog.warehouse = options.warehouse.empty()
                            ? nullptr
                            : std::make_shared<sql::Warehouse>(comm, options.warehouse);
    const std::string plugins = LoadPlugins(comm, options.plugins, catalog);
    Checkpoint::Origin origin = comm.AllGatherValues(Checkpoint::Origin::Now())[0];
    checkpoint.reset();
    if (!options.checkpoint.empty()) {
      checkpoint = std::make_shared<Checkpoint>(comm, options.checkpoint, options.command);
      context->checkpoint = checkpoint.get();
      if (!plugins.empty()) checkpoint->Expect(plugins);
      origin = checkpoint->origin();
    }
    catalog.now_micros = start_micros = origin.start_micros;
    catalog.seed = seed = origin.seed;
    shows_progress_ = options.shows_progress;
  });
}

void SessionState::Run(const std::function<void(RankContext&)>& step) {
  if (!context) Configure({});
  const DefaultRounding rounding;
  ++running_steps_;
  const Owner ends(nullptr, [&](void*) { --running_steps_; });
  try {
    comm.RunTogether([&] { step(*context); });
  } catch (const Error& error) {
    profile.RecordFailure(error, comm.failed_rank());
    throw;
  }
}

std::string SessionState::FromRoot(const std::function<std::string()>& make) {
  std::string text;
  Run([&](RankContext& /*rank*/) { text = comm.Broadcast(comm.is_root() ? make() : ""); });
  return text;
}

void SessionState::Tick() {
  if (checkpoint) return;
  catalog.now_micros = comm.AllGatherValues(Checkpoint::Origin::Now())[0].start_micros;
}

void SessionState::ShowProgress(const std::function<void()>& job) {
  shows_progress_ && !is_running() ? RunWithProgress(*context, profile, job) : job();
}

void SessionState::Expect(std::string_view script) {
  if (!checkpoint) return;
  checkpoint->Expect(script);
  start_micros = checkpoint->origin().start_micros;
  seed = checkpoint->origin().seed;
}

void SessionState::RunOnce(std::string_view label, const std::function<void()>& statement) {
  const auto run = [&] { ShowProgress([&] { RunWidening(statement); }); };
  if (!checkpoint || checkpoint->is_running()) return run();
  try {
    bool is_needed = false;
    Run([&](RankContext& /*rank*/) {
      is_needed = checkpoint->Begin(label_prefix + std::string(label));
    });
    if (!is_needed) return;
    run();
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
  profile.ForgetFailure();
  Run([&](RankContext& /*rank*/) { WidenViews(); });
  statement();
}

void SessionState::WidenViews() {
  if (!samples_all_rows) return;
  // Planning a query again changes the catalog's views for a while.
  std::vector<std::pair<std::string, std::function<PlanPtr(SessionState&)>>> narrow;
  for (const auto& [key, view] : catalog.views) {
    const auto* plan = std::get_if<PlanPtr>(&view.definition);
    if (plan != nullptr && wider_views.contains(*plan)) {
      narrow.emplace_back(key, wider_views.at(*plan));
    }
  }
  for (const auto& [key, widen] : narrow) {
    const PlanPtr wider = widen(*this);
    catalog.views.at(key).definition = wider;
  }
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
