#pragma once

#include <set>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "base/file.h"

// A table that is a folder of parts: what may be in one, and how new parts join it.

namespace riffle {

struct OutputTarget;
struct RankContext;

/// A part, or a marker that writers leave beside parts.
bool IsTableFile(const fs::path& path);

/// Refuses to overwrite a folder that holds anything else.
void CheckHoldsOnlyTable(const fs::path& folder, const std::string& name);

/// Refuses a folder that would not be one table with the target's parts in it. Returns whether it
/// has parts that will stay.
bool CheckTakesParts(const fs::path& folder, const OutputTarget& target);

/// Refuses parts whose columns conflict with those of the parts that stay, after which the table
/// could not be read. Each part is looked at once.
class ColumnCheck {
 public:
  ColumnCheck(const RankContext& context, const OutputTarget& target)
      : context_(context), target_(target) {}

  /// Before the job, where the outcome is sure by then.
  void OfTarget(const fs::path& table);

  /// With the folder of new parts.
  void OfParts(const fs::path& table, const fs::path& fresh);

 private:
  void Run(const fs::path& table, std::vector<fs::path> staying, const arrow::Schema& added);

  const RankContext& context_;
  const OutputTarget& target_;
  std::set<fs::path> passed_;
};

/// All numbers have the same width, so that names sort as the parts do.
std::string PartName(int64_t number, int64_t parts, std::string_view extension);

void LinkOrCopy(const fs::path& from, const fs::path& to);

/// Gives `to` the permissions, access lists and, where this user may, the owners of `from`.
void CopyAccess(const fs::path& from, const fs::path& to);

void SyncFoldersBelow(const fs::path& folder);

/// Makes a folder of new parts the whole table, without touching the old one.
class TableMerge {
 public:
  /// Appended parts are numbered after the old ones. Otherwise they replace those of their keys.
  TableMerge(fs::path table, const fs::path& fresh, const OutputTarget& target);

  /// After the swap: moves in the files that other programs added to the old folder meanwhile.
  void RescueLatecomers(const fs::path& old) const;

 private:
  fs::path table_;
  std::set<fs::path> seen_;
};

}  // namespace riffle
