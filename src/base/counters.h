#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace riffle {

enum Counter {
  kRowsIn,
  kRowsOut,
  kRowsWritten,
  kBytesSent,
  kBytesSpilled,
  kBytesInflated,
  kBytesSaved
};

/// As the profile spells them.
constexpr std::array kCounterNames = {"rows_in",    "rows_out",      "rows_written",
                                      "bytes_sent", "bytes_spilled", "bytes_inflated",
                                      "bytes_saved"};

/// What a rank has done in the current stage.
using Counters = std::array<std::atomic<int64_t>, kCounterNames.size()>;

}  // namespace riffle
