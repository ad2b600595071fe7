#pragma once

#include <chrono>
#include <optional>

#include "base/file.h"

namespace riffle {

/// Keeps other processes out until it goes or its process ends, and then leaves no file behind.
/// On a file system without locks it keeps nobody out.
class LockFile {
 public:
  /// Gives up after `patience`. The file's folder must exist.
  LockFile(fs::path path, std::chrono::milliseconds patience);
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile();

  bool is_held() const { return file_.has_value(); }

 private:
  bool TryLock();

  fs::path path_;
  std::optional<File> file_;
};

}  // namespace riffle
