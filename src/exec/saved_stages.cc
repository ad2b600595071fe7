#include "exec/saved_stages.h"

#include <set>

#include "base/archive.h"
#include "base/error.h"
#include "base/fault_point.h"
#include "base/hash.h"
#include "base/record_file.h"
#include "io/checkpoint.h"

namespace riffle {
namespace {

/// Visits each plan once, in the same order in every process.
void Walk(const Plan& plan, std::set<const Plan*>& seen,
          const std::function<void(const Plan&)>& visit) {
  if (!seen.insert(&plan).second) return;
  visit(plan);
  for (const PlanPtr& input : InputsOf(plan)) Walk(*input, seen, visit);
  if (const auto* cached = plan.As<CachedNode>()) Walk(*cached->definition, seen, visit);
}

void RemoveStage(const fs::path& folder) {
  std::error_code ignored;
  fs::remove(folder / "manifest", ignored);
  FaultPoint("removing-stage");
  fs::remove_all(folder, ignored);
}

/// The message of the Error that `action` throws, if any.
std::string FaultOf(const std::function<void()>& action) {
  try {
    action();
    return "";
  } catch (const StoppedEarly&) {
    throw;
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

void ForEachStep(const Plan& plan, const std::function<void(const Plan&)>& visit) {
  std::set<const Plan*> seen;
  Walk(plan, seen, visit);
}

std::vector<std::shared_ptr<const Dataset>> DatasetsOf(const Plan& plan) {
  std::vector<std::shared_ptr<const Dataset>> datasets;
  ForEachStep(plan, [&](const Plan& step) {
    if (const auto* scan = step.As<ScanNode>()) datasets.push_back(scan->dataset);
  });
  return datasets;
}

uint64_t SavedStages::NoteInputsOf(const Plan& plan) {
  uint64_t hash = 0;
  if (!context_.comm.is_root()) return hash;
  for (const auto& dataset : DatasetsOf(plan)) {
    const auto [known, is_new] = stamps_.try_emplace(dataset);
    if (is_new) {
      const InputStamps stamps = InputStamps::Of(*dataset);
      context_.checkpoint->NoteInput(stamps);
      known->second = HashText(Archive(stamps));
    }
    hash = Mix(hash + known->second);
  }
  return hash;
}

fs::path SavedStages::FolderOf(const Plan& plan, std::string_view label) {
  const uint64_t key = HashText(label, Mix(Fingerprint(plan)) + NoteInputsOf(plan));
  return context_.checkpoint->scratch_folder() /
         context_.comm.Broadcast(fmt::format("stage-{:016x}", key));
}

bool SavedStages::Restore(const fs::path& folder,
                          const std::function<void(std::string_view)>& restore) {
  Communicator& comm = context_.comm;
  std::string manifest;
  std::string fault;
  if (comm.is_root()) {
    fault = FaultOf([&] { manifest = ReadRecord(folder / "manifest").value_or(""); });
  }
  manifest = comm.Broadcast(manifest);
  if (!manifest.empty()) fault = FaultOf([&] { restore(manifest); });
  fault = std::ranges::max(comm.AllGather(fault));
  if (!manifest.empty() && fault.empty()) return true;
  if (comm.is_root()) {
    if (!fault.empty()) Warn("computing a stage again, as its checkpoint is damaged: " + fault);
    if (fs::exists(folder)) RemoveStage(folder);
  }
  return false;
}

void SavedStages::Commit(const fs::path& folder, std::string_view manifest) {
  context_.comm.Barrier();
  if (context_.comm.is_root()) {
    context_.checkpoint->NoteWork();
    fs::create_directory(folder);
    WriteRecord(folder / "manifest", manifest);
    SyncFolder(folder.parent_path());
    SyncFolder(context_.checkpoint->path());
  }
  context_.comm.Barrier();
  FaultPoint("stage-committed");
}

Owner SavedStages::Lease(const fs::path& folder, const Plan& plan) {
  plans_[folder] = &plan;
  return context_.checkpoint->Lease(folder);
}

void SavedStages::DeleteInputsOf(const Plan& consumed) {
  std::set<const Plan*> below;
  Walk(consumed, below, [](const Plan&) {});
  std::erase_if(plans_, [&](const auto& stage) {
    const auto& [folder, plan] = stage;
    const bool is_needed = !below.contains(plan) || context_.checkpoint->IsLeased(folder);
    if (context_.comm.Any(is_needed)) return false;
    if (context_.comm.is_root()) RemoveStage(folder);
    return true;
  });
}

uint64_t SavedStages::LayoutOf(const Pipeline& pipeline) {
  const uint64_t own = HashText(Archive(pipeline.source->splits()), HashText(pipeline.name));
  return HashText(Archive(context_.comm.AllGatherValues(own)));
}

}  // namespace riffle
