#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/lock_file.h"

namespace riffle {

/// One command's own folder within the --checkpoint folder. Nothing else there is ever touched.
class CheckpointFolder {
 public:
  static fs::path PathFor(const fs::path& parent, const std::string& command);

  /// Creates the folder. With `locks`, refuses one that another job is using, and removes it in
  /// the end unless it holds work; without, whoever launched this process does both.
  CheckpointFolder(const fs::path& parent, const std::string& command, bool locks);
  CheckpointFolder(const CheckpointFolder&) = delete;
  CheckpointFolder& operator=(const CheckpointFolder&) = delete;
  ~CheckpointFolder();

  const fs::path& path() const { return path_; }

  /// Says that the folder holds, or is about to hold, something that a later run can use.
  void NoteWork() const;
  bool holds_work() const;

  /// The folders of other commands that are not running.
  std::vector<fs::path> Abandoned() const;

  /// Removes the folder, and its parent if that was made for it and is now empty.
  void Remove();

 private:
  fs::path path_;
  std::optional<LockFile> lock_;
};

}  // namespace riffle
