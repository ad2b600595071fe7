#pragma once

#include <cstdint>
#include <string>

namespace riffle {

/// How far all ranks together have got.
struct Progress {
  double job_seconds = 0;
  int stage = 0;           ///< From 1; between stages, the one before.
  std::string stage_name;  ///< Empty between stages.
  double stage_seconds = 0;
  double share = 0;  ///< Of the stage.
  int64_t rows = 0;
  int64_t bytes_spilled = 0;
};

/// Takes fewer than `columns`, and leaves out what matters least.
std::string ProgressBar(const Progress& progress, size_t columns);

/// For a log.
std::string ProgressLine(const Progress& progress);

}  // namespace riffle
