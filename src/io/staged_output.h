#pragma once

#include <optional>

#include "base/file.h"
#include "base/litter.h"
#include "comm/communicator.h"

namespace riffle {

/// An output that is built in a hidden folder beside its place and then swapped in, so that the
/// place holds either the old output or the new one. Without Commit, nothing is left behind.
class StagedOutput {
 public:
  /// Collective. Refuses a target that exists, or with `overwrite` one that is not a table, and
  /// clears away what killed jobs left for the same target.
  StagedOutput(Communicator& comm, const fs::path& target, bool is_folder, bool overwrite);

  /// Where to build the output: a folder that exists, or a file that does not yet.
  fs::path path() const { return staging_ / "new"; }

  /// A folder on the same file system for pieces of the output.
  const fs::path& work_folder() const { return staging_; }

  /// Collective.
  void Commit();

 private:
  void Prepare();
  void CheckTarget() const;
  void SweepAbandoned(const std::string& prefix) const;
  void SwapIn();

  Communicator& comm_;
  fs::path name_;    // As the user wrote it.
  fs::path target_;  // With links resolved.
  bool is_folder_;
  bool overwrite_;
  fs::path staging_;
  std::optional<Litter> litter_;
  std::optional<File> lock_;  // Tells other jobs that the staging folder is in use.
};

}  // namespace riffle
