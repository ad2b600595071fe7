#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace riffle {

/// What a job may use. Zero and empty values are taken from the affinity mask, the cgroup and
/// Slurm.
struct SessionOptions {
  int64_t memory_bytes = 0;  ///< For all ranks on one node together.
  int threads = 0;           ///< For each rank.
  std::string scratch;       ///< The folder that spills go to.
};

struct SortOrder {
  std::string column;
  bool descending = false;
  bool nulls_first = true;
};

enum class SaveMode { kError, kOverwrite };

struct WriteOptions {
  /// One file if it has a format's extension, else a folder of parts; empty for standard output.
  std::string path;
  std::string format;       ///< By default that of the extension; Parquet for a folder.
  std::string compression;  ///< By default the format's own choice.
  SaveMode mode = SaveMode::kError;
};

}  // namespace riffle
