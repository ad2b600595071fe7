#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/litter.h"
#include "columns/column_type.h"
#include "comm/rank_context.h"
#include "io/table_folder.h"
#include "riffle/options.h"

namespace riffle {

class OutputKeeper;

struct OutputTarget {
  fs::path name;  ///< As the user wrote it.
  bool is_folder;
  SaveMode mode;
  std::vector<std::string> keys;   ///< Of the key=value folders.
  std::string extension;           ///< Of the parts.
  SchemaPtr schema;                ///< Of the parts.
  uint64_t job = 0;                ///< Equal for jobs that write the same rows.
  OutputKeeper* keeper = nullptr;  ///< Of a saved table.
};

/// An output that is built in a hidden folder beside its place and then swapped in, so that the
/// place holds either the old output or the new one. Files that stay are linked into the new one.
/// Without Commit or Keep, nothing is left behind.
class StagedOutput {
 public:
  /// Collective. Refuses a target that the mode does not allow, and clears away what killed jobs
  /// left for the same target.
  StagedOutput(RankContext& context, OutputTarget target);

  /// False if the target exists and is to be left alone, or a killed run has appended these rows.
  bool is_needed() const { return !staging_.empty(); }

  /// Whether the output joins rows that are already there.
  bool joins_rows() const { return joins_rows_; }

  /// Where to build the output: a folder that exists, or a file that does not yet.
  fs::path path() const { return staging_ / "new"; }

  /// A folder on the same file system for pieces of the output.
  const fs::path& work_folder() const { return staging_; }

  /// Collective. Leaves the work folder until the checkpoint's statement commits or is given up.
  void Keep();

  /// Collective.
  void Commit();

  /// Undoes a swap that a kill cut in two. Returns whether the staging folder was committed.
  static bool Recover(const fs::path& staging, const fs::path& target);

  /// Whether a job, running or killed, has a staging folder for the target.
  static bool IsBeingWritten(const fs::path& target);

  /// Recovers all of them, for a caller who keeps other commits out. With `clears`, also removes
  /// those of killed jobs.
  static void Restore(const fs::path& target, bool clears);

  /// Removes the staging folders that a checkpoint's runs left for a committed target.
  static void Sweep(const fs::path& target, const fs::path& checkpoint);

 private:
  void Prepare();
  bool SweepAbandoned() const;
  bool CheckTarget();
  void CommitOnRoot();
  void SwapIn();
  bool merges() const;

  Communicator& comm_;
  Checkpoint* checkpoint_;
  OutputTarget target_;
  ColumnCheck column_check_;
  fs::path place_;  // With links resolved.
  bool joins_rows_ = false;
  fs::path staging_;
  std::optional<Litter> litter_;
  std::optional<File> lock_;  // Tells other jobs that the staging folder is in use.
};

}  // namespace riffle
