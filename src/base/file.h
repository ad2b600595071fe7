#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/buffer.h"

namespace riffle {

namespace fs = std::filesystem;

/// An open file. Every failure is an Error that names it. Positioned calls are thread-safe.
class File {
 public:
  static File OpenToRead(const fs::path& path);
  /// Creates the file if need be. Messages call it `name`, as users know it.
  static File OpenToWrite(const fs::path& path, std::string name);
  /// A file in `folder` that has no name, so that it vanishes however the process ends.
  static File Scratch(const fs::path& folder);
  static File StandardOutput();

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }
  int64_t Size() const;

  /// Fails unless all the bytes are there.
  void ReadAt(int64_t offset, char* out, size_t bytes) const;
  Buffer ReadAt(int64_t offset, size_t bytes) const;

  void WriteAt(int64_t offset, std::string_view bytes) const;
  void Append(std::string_view bytes) const;

  /// Locks a range until the file is closed, where the file system can. An NFS client that holds
  /// no lock may write whole pages, over what other nodes wrote.
  void LockRange(int64_t offset, int64_t bytes) const;

  /// Gives the disk space of a range back, where the file system can.
  void Discard(int64_t offset, int64_t bytes) const;

  /// Has the disk start on a range, so that Sync finds little left to do.
  void StartSync(int64_t offset, int64_t bytes) const;
  void Sync() const;

  /// Network file systems report a full disk only here.
  void Close();

 private:
  File(int descriptor, std::string name, std::string advice = "")
      : descriptor_(descriptor), name_(std::move(name)), advice_(std::move(advice)) {}

  template <class Write>
  void WriteAll(std::string_view bytes, Write write) const;

  int descriptor_;
  std::string name_;
  std::string advice_;
};

}  // namespace riffle
