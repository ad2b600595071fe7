#include "exec/exchange_stage.h"

#include <random>

#include "base/archive.h"
#include "base/error.h"
#include "base/fault_point.h"
#include "comm/early_stop.h"
#include "exec/profile.h"
#include "exec/saved_stages.h"

namespace riffle {
namespace {

/// The rows that one rank saved in one run.
struct RowFile {
  static void Fields(auto& self, auto visit) {
    visit(self.name, self.first_partition, self.end_partition, self.index);
  }

  std::string name;
  uint32_t first_partition = 0;
  uint32_t end_partition = 0;
  SpillFile::Link index;
};

struct Manifest {
  static void Fields(auto& self, auto visit) {
    visit(self.name, self.details, self.types, self.decisions.partitions, self.decisions.bytes,
          self.files, self.layout, self.finished_splits);
  }

  bool is_complete() const { return finished_splits.empty(); }

  std::string name;
  std::vector<std::string> details;
  std::vector<ColumnType> types;
  Decisions decisions;
  std::vector<RowFile> files;

  // Of a stage that was stopped midway.
  uint64_t layout = 0;
  std::vector<std::string> finished_splits;  // For each rank, a byte for each split.
};

}  // namespace

struct ExchangeStage::State {
  void Check(std::string_view manifest);
  void RunAndSave(const Pipeline& input, const std::string& name, const Routing& routing,
                  uint64_t layout);
  void RemoveStrayFiles() const;
  void Complete();

  void NotePartitions() const {
    stages.profile()->NotePartitions(decisions.partitions, store->first_partition(),
                                     store->extents());
  }

  void Forget() {
    earlier.reset();
    earlier_rows.clear();
  }

  Stages& stages;
  const Plan& plan;
  RankContext& context = stages.context();
  SavedStages* saved = stages.saved();
  fs::path folder;
  std::optional<Manifest> earlier;
  std::vector<std::shared_ptr<const SavedRows>> earlier_rows;  // With this rank's partitions.

  Decisions decisions;
  std::unique_ptr<PartitionStore> store;
  std::unique_ptr<Source> explained;
};

/// Opens the files that hold this rank's partitions, and reads those through.
void ExchangeStage::State::Check(std::string_view manifest) {
  const Manifest& found = earlier.emplace(Unarchive<Manifest>(manifest));
  const Communicator& comm = context.comm;
  const uint32_t first = FirstPartitionOf(comm.rank(), comm.size(), found.decisions.partitions);
  const uint32_t end = FirstPartitionOf(comm.rank() + 1, comm.size(), found.decisions.partitions);
  for (const RowFile& file : found.files) {
    const uint32_t begin = std::max(first, file.first_partition);
    const int64_t count = int64_t{std::min(end, file.end_partition)} - begin;
    if (count <= 0) continue;
    const fs::path path = folder / file.name;
    try {
      const auto rows = earlier_rows.emplace_back(std::make_shared<SavedRows>(path, file.index));
      // An exception that left a task would end the job.
      std::vector<std::exception_ptr> faults(count);
      context.ForEachTask(count, [&](int64_t i) {
        try {
          rows->file.Verify(rows->index.LinkOf(begin + i));
        } catch (const Error&) {
          faults[i] = std::current_exception();
        }
      });
      for (const std::exception_ptr& fault : faults) {
        if (fault) std::rethrow_exception(fault);
      }
    } catch (const StoppedEarly&) {
      throw;
    } catch (const Error& error) {
      Fail("{}: {}", path.native(), error.what());
    }
  }
}

/// Those of runs that were killed, or whose work could not be used.
void ExchangeStage::State::RemoveStrayFiles() const {
  if (!earlier) fs::remove(folder / "manifest");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    const bool is_listed = earlier && (name == "manifest" ||
                                       std::ranges::contains(earlier->files, name, &RowFile::name));
    std::error_code ignored;
    if (!is_listed) fs::remove(entry.path(), ignored);
  }
}

void ExchangeStage::State::RunAndSave(const Pipeline& input, const std::string& name,
                                      const Routing& routing, uint64_t layout) {
  Communicator& comm = context.comm;
  Source& source = *input.source;
  if (comm.is_root()) {
    fs::create_directory(folder);
    RemoveStrayFiles();
  }
  // A rank that was cut off from an earlier run may still be writing under that run's name.
  const std::string run = comm.Broadcast(fmt::format("{:08x}", std::random_device()()));
  RowFile own{.name = fmt::format("rows-{}-{}", run, comm.rank())};
  Manifest manifest{name, input.details, TypesOf(*source.schema()), decisions};
  store = NewOwnedStore(context, manifest.types, decisions.partitions,
                        File::OpenToWrite(folder / own.name, "the checkpoint " + folder.native()));

  std::string finished =
      earlier ? earlier->finished_splits[comm.rank()] : std::string(source.splits().size(), '\0');
  std::atomic<bool> has_taken_any = false;
  const auto takes = [&](int split) {
    if (finished[split] != 0) return false;
    // Each run reads something, so that even the shortest ones add up.
    if (has_taken_any.exchange(true) && routing.resumes_midway && early_stop::IsRequested()) {
      return false;
    }
    finished[split] = 1;
    return true;
  };
  {
    using early_stop::Response;
    const early_stop::Scope scope(routing.resumes_midway ? Response::kWait : Response::kInterrupt);
    ExchangeSplits(context, source, decisions.partitions, routing.route, *store, takes);
  }
  const bool is_stopped = comm.Any(finished.contains('\0'));
  for (const auto& check : context.stage_checks) check();
  store->Seal();
  own.first_partition = store->first_partition();
  own.end_partition = own.first_partition + store->size();
  own.index = store->Save();
  FaultPoint("rows-saved");

  if (earlier) manifest.files = earlier->files;
  for (const std::string& file : comm.Gather(Archive(own))) {
    manifest.files.push_back(Unarchive<RowFile>(file));
  }
  if (is_stopped) {
    manifest.layout = layout;
    manifest.finished_splits = comm.Gather(finished);
  }
  saved->Commit(folder, Archive(manifest));
  if (is_stopped) early_stop::Throw();
}

void ExchangeStage::State::Complete() {
  for (auto& rows : std::exchange(earlier_rows, {})) store->Adopt(std::move(rows));
  store->Attach(saved->Lease(folder, plan));
}

ExchangeStage::ExchangeStage(Stages& stages, const Plan& plan, std::string_view label)
    : state_(std::make_unique<State>(stages, plan)) {
  State& state = *state_;
  if (state.saved == nullptr) return;
  state.folder = state.saved->FolderOf(plan, fmt::format("exchange {}", label));
  if (!state.saved->Restore(state.folder, [&](std::string_view bytes) { state.Check(bytes); })) {
    state.Forget();
  }
  if (!restored()) return;
  const Manifest& manifest = *state.earlier;
  state.decisions = manifest.decisions;
  state.store =
      NewOwnedStore(state.context, manifest.types, manifest.decisions.partitions, std::nullopt);
  state.store->Seal();
  state.Complete();
  stages.AddRestored(manifest.name, manifest.details, [&] { state.NotePartitions(); });
}

ExchangeStage::~ExchangeStage() = default;

bool ExchangeStage::restored() const { return state_->earlier && state_->earlier->is_complete(); }

std::optional<Decisions> ExchangeStage::unfinished() const {
  if (!state_->earlier || restored()) return std::nullopt;
  return state_->earlier->decisions;
}

void ExchangeStage::Run(Pipeline input, const std::string& sink,
                        const std::function<Routing(const Source& input)>& decide) {
  State& state = *state_;
  RankContext& context = state.context;
  state.explained = std::make_unique<Placeholder>(input.source->schema(), *input.source);
  if (state.saved == nullptr) {
    return state.stages.End(input, sink, [&] {
      const Routing routing = decide(*input.source);
      state.decisions = routing.decisions;
      state.store = Exchange(context, *input.source, state.decisions.partitions, routing.route);
      state.store->Seal();
      state.NotePartitions();
    });
  }

  const early_stop::Scope saves_first(early_stop::Response::kWait);
  const uint64_t layout = state.saved->LayoutOf(input);
  const bool was_begun = state.earlier.has_value();
  if (was_begun && state.earlier->layout != layout) state.Forget();
  state.stages.End(input, sink, [&] {
    const Routing routing = decide(*input.source);
    state.decisions = routing.decisions;
    if (!routing.resumes_midway || unfinished() != routing.decisions) state.Forget();
    if (was_begun && !state.earlier && context.comm.is_root()) Warn(kOtherLayoutWarning);
    state.RunAndSave(input, input.name + " > " + sink, routing, layout);
    state.NotePartitions();
  });
  input.source.reset();
  state.saved->DeleteInputsOf(input.plan != nullptr ? *input.plan : state.plan);
  state.Complete();
  state.Forget();
}

const Decisions& ExchangeStage::decisions() const { return state_->decisions; }
std::unique_ptr<PartitionStore> ExchangeStage::TakeStore() { return std::move(state_->store); }

std::unique_ptr<Source> ExchangeStage::Explained(SchemaPtr schema) const {
  return std::make_unique<Placeholder>(std::move(schema), *state_->explained);
}

}  // namespace riffle
