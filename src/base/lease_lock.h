#pragma once

#include <thread>

#include "base/file.h"

namespace riffle {

/// Keeps out the processes of all hosts that share a file system. It needs only renames, since
/// clusters often have no file locks, or ones that each node keeps to itself.
///
/// The lock is a folder that holds one file, named for the holder, who touches it every second.
/// It is taken from a holder that has ended on this host, or has been silent for half a minute.
class LeaseLock {
 public:
  /// Waits for the lock. The folder above `path` must exist.
  explicit LeaseLock(fs::path path);
  LeaseLock(const LeaseLock&) = delete;
  LeaseLock& operator=(const LeaseLock&) = delete;
  ~LeaseLock();

  /// Fails if the lock was taken away while this process was suspended.
  void Confirm() const;

 private:
  bool TryLock() const;

  fs::path path_;
  std::string holder_;
  std::jthread heartbeat_;
};

}  // namespace riffle
