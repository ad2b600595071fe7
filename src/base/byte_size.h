#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace riffle {

constexpr int64_t kKiB = 1 << 10;
constexpr int64_t kMiB = 1 << 20;
constexpr int64_t kGiB = 1 << 30;

/// Reads "512MB", "1.5g" or "4GiB". Units are powers of 1024, as in Slurm and Spark.
int64_t ParseByteSize(std::string_view text);

/// The form that ParseByteSize reads, rounded to one decimal.
std::string FormatByteSize(int64_t bytes);

constexpr int64_t CeilDiv(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

/// Where share `index` begins when `total` is cut into `shares` even ones.
constexpr int64_t ShareBegin(int64_t total, int64_t shares, int64_t index) {
  return total / shares * index + total % shares * index / shares;
}

}  // namespace riffle
