#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/file.h"
#include "store/block.h"

namespace riffle {

/// Holds the spilled fragments of all partitions of a store in one file. Each spill of a
/// partition is a segment that links to the one before, so the index in memory does not grow:
///   segment = the previous Link, a Fragment record for each fragment, their bytes
/// Thread-safe.
class SpillFile {
 public:
  /// The last segment of a partition.
  struct Link {
    int64_t offset = 0;
    int64_t fragments = 0;
    int64_t bytes = 0;
    uint64_t checksum = 0;  ///< Only in a durable file.
  };

  struct Range {
    int64_t offset;
    int64_t bytes;
  };

  /// A fragment whose `data` is null lies at `offset` in the file.
  struct Located {
    Fragment fragment;
    int64_t offset = 0;
    int origin = -1;  ///< For a reader of several files to tell them apart.
  };

  /// A nameless file, which is made when it is first needed.
  explicit SpillFile(fs::path folder) : folder_(std::move(folder)) {}

  /// A durable file of a checkpoint: it has checksums, and nothing is ever discarded from it.
  explicit SpillFile(File file) : is_durable_(true), file_(std::move(file)) {}

  bool is_durable() const { return is_durable_; }

  /// Writes a segment for each non-empty list of fragments, and updates its link.
  Range Write(std::span<const std::vector<Fragment>> partitions, std::span<Link> links);

  /// Appends the fragments of a partition to `out`, without their bytes.
  void List(Link link, std::vector<Located>& out) const;

  /// Reads the bytes of those fragments that lack them, and returns the memory that holds them.
  Buffer Fetch(std::span<Located> fragments) const;

  void Discard(Range range) const;

  /// Ends a durable file with an index, and waits for the disk.
  Link Finish(std::string_view index);

  /// These fail unless the checksums fit: of the index, or of all segments of a partition.
  Buffer ReadIndex(Link link) const;
  void Verify(Link link) const;

 private:
  bool is_durable_ = false;
  fs::path folder_;
  std::once_flag created_;
  std::optional<File> file_;
  std::atomic<int64_t> size_ = 0;
};

}  // namespace riffle
