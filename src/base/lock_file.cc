#include "base/lock_file.h"

#include <cerrno>
#include <thread>

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace riffle {

LockFile::LockFile(fs::path path, std::chrono::milliseconds patience) : path_(std::move(path)) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!TryLock() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

LockFile::~LockFile() {
  if (file_) unlink(path_.c_str());
}

bool LockFile::TryLock() {
  File file = File::OpenToWrite(path_, path_);
  if (flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
  // The last holder may have removed the file after it was opened here.
  struct stat opened{};
  struct stat named{};
  if (fstat(file.descriptor(), &opened) != 0 || stat(path_.c_str(), &named) != 0 ||
      opened.st_ino != named.st_ino) {
    return false;
  }
  file_.emplace(std::move(file));
  return true;
}

}  // namespace riffle
