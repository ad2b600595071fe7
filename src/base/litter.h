#pragma once

#include <filesystem>

namespace riffle {

/// A folder of unfinished work, deleted when this object goes or the process is interrupted.
class Litter {
 public:
  explicit Litter(std::filesystem::path folder);
  Litter(const Litter&) = delete;
  Litter& operator=(const Litter&) = delete;
  ~Litter();

  /// Deletes the folder unless Keep was called; for the signal thread, as the process ends.
  static void RemoveAll();

  /// Leaves the folder to another owner, or to a later run.
  void Keep();

 private:
  std::filesystem::path folder_;
};

}  // namespace riffle
