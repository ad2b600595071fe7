#pragma once

#include <cstdint>
#include <string_view>

#include "base/byte_size.h"

namespace riffle {

/// The least memory that a thread can work in.
constexpr int64_t kLeastBytesPerThread = 8 * kMiB;

/// Every size that riffle works with, derived from a rank's memory. Users set none of them.
struct Tuning {
  /// Divides a rank's memory: about half is the threads' to work in, the rest holds stored rows.
  static Tuning For(int64_t rank_bytes, int threads);

  /// Applies "name=value,..."; tests force tiny batches, messages and budgets with it.
  void Override(std::string_view settings);

  int64_t work_bytes;   ///< What one thread may use for the partition that it works on.
  int64_t store_bytes;  ///< The budget of stored rows.
  int64_t idle_bytes;   ///< Freed memory that the pool keeps.
  int64_t batch_bytes;
  int64_t batch_rows = 128 * kKiB;  ///< A column of a batch then stays in the L2 cache.
  int64_t split_bytes = 2 * kMiB;   ///< Smaller pieces of input are read as one.
  int64_t message_bytes = 64 * kMiB;
  int64_t partition_bytes = kMiB;  ///< The size to aim for: kernels then run in cache.
  int64_t most_partitions;         ///< Per exchange; more would cut batches into crumbs.
  int64_t dictionary_bytes;        ///< Per column of a partition store.
  int64_t row_group_bytes;
  int64_t row_group_rows = kMiB;
  int64_t part_bytes = kGiB;  ///< Rows, by their size in memory, for one part file.
};

}  // namespace riffle
