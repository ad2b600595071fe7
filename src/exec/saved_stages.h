#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/file.h"
#include "exec/stages.h"

namespace riffle {

inline constexpr std::string_view kOtherLayoutWarning =
    "starting a half-done stage afresh, since other ranks, threads or memory divide it differently";

/// Visits each step once, those of cached tables too, in the same order in every process.
void ForEachStep(const Plan& plan, const std::function<void(const Plan&)>& visit);

/// The datasets that a plan reads.
std::vector<std::shared_ptr<const Dataset>> DatasetsOf(const Plan& plan);

/// The stages of one plan that are in the checkpoint, a folder each. All methods are collective.
class SavedStages {
 public:
  explicit SavedStages(RankContext& context) : context_(context) {}

  /// Records the state of the plan's input files, and returns a hash of it on the root.
  uint64_t NoteInputsOf(const Plan& plan);

  /// A stage's folder, whose name covers the plan and the state of its inputs.
  fs::path FolderOf(const Plan& plan, std::string_view label);

  /// Passes the folder's manifest, if it has one, to `restore`, which checks this rank's share of
  /// the stage and fails if that is damaged. Returns false, and leaves no folder, unless all of
  /// the stage is there.
  bool Restore(const fs::path& folder, const std::function<void(std::string_view)>& restore);

  /// The root's manifest makes the folder's files part of the checkpoint.
  void Commit(const fs::path& folder, std::string_view manifest);

  /// The stage is in use until the result goes.
  Owner Lease(const fs::path& folder, const Plan& plan);

  /// Deletes the stages that `consumed` was computed from, but for those still in use.
  void DeleteInputsOf(const Plan& consumed);

  /// The same in two runs only if all ranks have the same splits.
  uint64_t LayoutOf(const Pipeline& pipeline);

 private:
  RankContext& context_;
  std::map<std::shared_ptr<const Dataset>, uint64_t> stamps_;
  std::map<fs::path, const Plan*> plans_;  // Of the stages that have been leased.
};

}  // namespace riffle
