#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/file.h"
#include "store/block.h"

namespace riffle {

/// Holds the spilled fragments of all partitions of a store in one nameless file. Each spill of a
/// partition is a segment that links to the one before, so the index in memory does not grow:
///   segment = the previous Link, a Fragment record for each fragment, their bytes
/// Thread-safe.
class SpillFile {
 public:
  /// The last segment of a partition.
  struct Link {
    int64_t offset = 0;
    int64_t fragments = 0;
  };

  struct Range {
    int64_t offset;
    int64_t bytes;
  };

  /// A fragment whose `data` is null lies at `offset` in the file.
  struct Located {
    Fragment fragment;
    int64_t offset = 0;
  };

  explicit SpillFile(fs::path folder) : folder_(std::move(folder)) {}

  /// Writes a segment for each non-empty list of fragments, and updates its link.
  Range Write(std::span<const std::vector<Fragment>> partitions, std::span<Link> links);

  /// Appends the fragments of a partition to `out`, without their bytes.
  void List(Link link, std::vector<Located>& out) const;

  /// Reads the bytes of those fragments that lack them, and returns the memory that holds them.
  Buffer Fetch(std::span<Located> fragments) const;

  void Discard(Range range) const { file_->Discard(range.offset, range.bytes); }

 private:
  fs::path folder_;
  std::once_flag created_;
  std::optional<File> file_;
  std::atomic<int64_t> size_ = 0;
};

}  // namespace riffle
