#include "exec/profile.h"

#include <fstream>
#include <mutex>

#include "base/archive.h"
#include "base/error.h"
#include "base/machine.h"
#include "comm/early_stop.h"
#include "exec/profile_records.h"

namespace riffle {
namespace {

using Clock = Profile::Clock;

constexpr std::chrono::seconds kLeastWriteInterval(10);
constexpr size_t kLongestSql = 10'000;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Once one rank has passed it, all will. A wish to stop early is left to the stages.
void Meet(Communicator& comm) {
  const early_stop::Scope undisturbed(early_stop::Response::kWait);
  comm.Barrier();
}

/// The rank's memory that would leave `shortfall` more for stored rows, and a margin for the slabs
/// that grow with it.
int64_t SufficientMemory(const RankContext& context, int64_t shortfall) {
  const int64_t wanted = (context.tuning.store_bytes + shortfall) / 8 * 9;
  int64_t bytes = context.memory_bytes;
  while (Tuning::For(bytes, context.threads).store_bytes < wanted) bytes += bytes / 32;
  return bytes;
}

/// The operators that read from outside the stage tell how far it has got.
class Gauge {
 public:
  Gauge(const StageOutline& outline, int64_t rows) : expected_rows_(rows) {
    const auto is_stand_in = [](const auto& input) { return input->stage.has_value(); };
    for (const Operator* step : outline.Operators()) {
      if (step == &outline.sink || step->stage || !std::ranges::all_of(step->inputs, is_stand_in)) {
        continue;
      }
      meters_.push_back(step->meter);
      earlier_rows_ += step->meter->streamed_rows;
    }
  }

  void Read(int64_t rows_in, Profile::Status& status) const {
    int64_t rows = -earlier_rows_;
    for (const auto& meter : meters_) {
      status.done += meter->done;
      status.total += meter->total;
      rows += meter->streamed_rows;
    }
    status.rows = std::max(rows, rows_in);
    if (!meters_.empty()) return;
    status.done = std::min(rows_in, expected_rows_);
    status.total = expected_rows_;
  }

 private:
  std::vector<std::shared_ptr<const Meter>> meters_;
  int64_t earlier_rows_ = 0;
  int64_t expected_rows_;
};

}  // namespace

struct Profile::State {
  Clock::time_point start = Clock::now();
  Clock::time_point next_write = start + kLeastWriteInterval;
  JobRecord job;
  std::vector<StageOutline> outlines;
  std::vector<StageRecord> records;
  std::string coming_statement;  // Until it has a stage.
  bool is_in_statement = false;
  std::optional<int> failed_stage;

  std::mutex mutex;  // Guards what follows.
  Status status{.since = start};
  std::optional<Gauge> gauge;
};

Profile::Profile() : state_(std::make_unique<State>()) {}
Profile::~Profile() = default;

void Profile::Begin(std::vector<std::string> command, std::string path) {
  state_->job.command = std::move(command);
  interim_path_ = std::move(path);
}

void Profile::NoteStatement(std::string_view sql) {
  state_->coming_statement = sql.substr(0, kLongestSql);
  state_->is_in_statement = !sql.empty();
}

void Profile::RunStage(RankContext& context, StageOutline outline, int64_t rows,
                       const std::function<void()>& stage) {
  Meet(context.comm);
  activity::Nanoseconds* sink_time = &outline.sink.meter->nanoseconds;
  BeginStage(context, std::move(outline), rows);
  try {
    const activity::Scope working({activity::kCompute, sink_time});
    stage();
    Meet(context.comm);  // So the wait for the slowest rank counts in this stage.
  } catch (...) {
    state_->failed_stage = stage_count() - 1;
    EndStage(context);
    throw;
  }
  EndStage(context);
  WriteIfDue(context.comm);
}

void Profile::BeginStage(RankContext& context, StageOutline outline, int64_t rows) {
  State& state = *state_;
  ForgetFailure();
  if (!state.coming_statement.empty()) {
    state.job.statements.push_back({std::exchange(state.coming_statement, {}), stage_count()});
  }
  if (state.is_in_statement) state.job.statements.back().end_stage = stage_count() + 1;
  state.records.push_back({{.start_seconds = SecondsSince(state.start),
                            .cpu_seconds = machine::CpuSeconds(),
                            .memory_budget_bytes = context.memory_bytes,
                            .threads = context.threads}});
  pool::TakePeakBytes();
  activity::TakeSeconds();
  const std::lock_guard lock(state.mutex);
  state.gauge.emplace(state.outlines.emplace_back(std::move(outline)), rows);
  state.status.stages_begun = stage_count();
  state.status.stage_name = state.outlines.back().name;
  state.status.since = Clock::now();
}

void Profile::EndStage(RankContext& context) {
  State& state = *state_;
  Measures& measures = state.records.back().measures;
  measures.thread_seconds = activity::TakeSeconds();
  measures.seconds = SecondsSince(state.start) - measures.start_seconds;
  measures.cpu_seconds = machine::CpuSeconds() - measures.cpu_seconds;
  measures.peak_memory_bytes = pool::TakePeakBytes();
  if (const int64_t shortfall = context.budget.TakeShortfall(); shortfall > 0) {
    measures.sufficient_memory_bytes = SufficientMemory(context, shortfall);
  }
  const auto take = [](std::atomic<int64_t>& counter) { return counter.exchange(0); };
  const std::lock_guard lock(state.mutex);
  std::ranges::transform(context.counters, measures.counters.begin(), take);
  std::ranges::transform(context.traffic, measures.traffic.begin(), take);
  state.outlines.back().sink.meter->rows = measures.counters[kRowsOut];
  state.gauge.reset();
  state.status.stage_name.clear();
  state.status.since = Clock::now();
  state.status.bytes_spilled += measures.counters[kBytesSpilled];
  state.status.rows_written += measures.counters[kRowsWritten];
}

void Profile::WriteIfDue(Communicator& comm) {
  constexpr int kWorkPerWrite = 200;  // So that writing takes under 1% of a job of many stages.
  if (interim_path_.empty()) return;
  const early_stop::Scope undisturbed(early_stop::Response::kWait);
  const Clock::time_point now = Clock::now();
  if (comm.Broadcast(now >= state_->next_write ? "due" : "").empty()) return;
  Write(comm, interim_path_);
  state_->next_write =
      now + std::max<Clock::duration>(kLeastWriteInterval, (Clock::now() - now) * kWorkPerWrite);
}

void Profile::NotePartitions(uint32_t count, uint32_t first, std::span<const Extent> own) {
  StageRecord& record = state_->records.back();
  record.measures.partitions = count;
  for (uint32_t partition = first; const Extent& extent : own) {
    const uint32_t index = partition++ / CeilDiv(count, PartitionBar::kMost);
    if (record.bars.empty() || record.bars.back().index != index) record.bars.push_back({index});
    record.bars.back().rows += extent.rows;
    record.bars.back().largest = std::max(record.bars.back().largest, extent.rows);
  }
}

int Profile::stage_count() const { return static_cast<int>(state_->outlines.size()); }
std::span<const StageOutline> Profile::outlines() const { return state_->outlines; }

void Profile::RecordFailure(const Error& error, int rank) {
  if (state_->job.failure) return;
  state_->job.failure = {error.what(), rank, state_->failed_stage,
                         dynamic_cast<const StoppedEarly*>(&error) != nullptr};
}

void Profile::ForgetFailure() {
  state_->job.failure.reset();
  state_->failed_stage.reset();
}

Profile::Status Profile::status(const RankContext& context) const {
  const std::lock_guard lock(state_->mutex);
  Status status = state_->status;
  status.bytes_spilled += context.counters[kBytesSpilled];
  if (state_->gauge) state_->gauge->Read(context.counters[kRowsIn], status);
  return status;
}

JobRecord Profile::Gather(Communicator& comm, int first_stage) const {
  comm.Barrier();
  RankRecord own{machine::HostName(), SecondsSince(state_->start)};
  for (int stage = first_stage; stage < stage_count(); ++stage) {
    StageRecord& record = own.stages.emplace_back(state_->records[stage]);
    for (const Operator* step : state_->outlines[stage].Operators()) {
      record.operators.push_back({step->meter->rows, step->meter->nanoseconds / 1e9});
    }
  }
  JobRecord job = state_->job;
  job.is_finished = interim_path_.empty();
  job.outlines = outlines().subspan(first_stage);
  for (const std::string& bytes : comm.Gather(Archive(own))) {
    job.ranks.push_back(Unarchive<RankRecord>(bytes));
  }
  return job;
}

StageTotals StageTotals::Of(std::span<const RankRecord> ranks, size_t stage) {
  StageTotals totals;
  for (const RankRecord& rank : ranks) {
    const StageRecord& record = rank.stages[stage];
    std::ranges::transform(totals.counters, record.measures.counters, totals.counters.begin(),
                           std::plus());
    totals.seconds = std::max(totals.seconds, record.measures.seconds);
    totals.cpu_seconds += record.measures.cpu_seconds;
    totals.operators.resize(std::max(totals.operators.size(), record.operators.size()));
    for (size_t i = 0; i < record.operators.size(); ++i) {
      totals.operators[i].rows += record.operators[i].rows;
      totals.operators[i].seconds += record.operators[i].seconds;
    }
  }
  return totals;
}

std::vector<StageTotals> Profile::Totals(Communicator& comm, int first) const {
  const JobRecord job = Gather(comm, first);
  std::vector<StageTotals> totals(job.outlines.size());
  for (size_t stage = 0; stage < totals.size(); ++stage) {
    totals[stage] = StageTotals::Of(job.ranks, stage);
  }
  return Unarchive<std::vector<StageTotals>>(comm.Broadcast(Archive(totals)));
}

void Profile::Write(Communicator& comm, const std::string& path) const {
  const JobRecord job = Gather(comm, 0);
  if (!comm.is_root()) return;
  const std::string text = ProfileJson(job);
  std::ofstream file(path);
  file << text << '\n';
  file.close();
  if (!file) FailWithErrno("write the profile", path);
}

}  // namespace riffle
