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
  kBytesSaved,
  kBytesReceived
};

/// As the profile spells them.
constexpr std::array kCounterNames = {"rows_in",     "rows_out",      "rows_written",
                                      "bytes_sent",  "bytes_spilled", "bytes_inflated",
                                      "bytes_saved", "bytes_received"};

/// What a rank has done in the current stage.
using Counters = std::array<std::atomic<int64_t>, kCounterNames.size()>;

/// Traffic is counted between groups of neighbouring ranks, so that its table stays small.
constexpr int kMostRankGroups = 32;
constexpr int RanksPerGroup(int ranks) { return (ranks + kMostRankGroups - 1) / kMostRankGroups; }

/// The bytes that a rank has sent to each group in the current stage.
using Traffic = std::array<std::atomic<int64_t>, kMostRankGroups>;

}  // namespace riffle
