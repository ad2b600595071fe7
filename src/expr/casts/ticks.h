#pragma once

#include <array>

#include <arrow/type.h>

namespace riffle {

/// What 1 stands for in a date, timestamp or duration.
inline int64_t NanosPerTick(const arrow::DataType& type) {
  constexpr std::array<int64_t, 4> kByUnit = {1'000'000'000, 1'000'000, 1000, 1};
  switch (type.id()) {
    case arrow::Type::DATE32:
      return 86'400 * kByUnit[arrow::TimeUnit::SECOND];
    case arrow::Type::DATE64:
      return kByUnit[arrow::TimeUnit::MILLI];
    case arrow::Type::DURATION:
      return kByUnit[static_cast<const arrow::DurationType&>(type).unit()];
    default:
      return kByUnit[static_cast<const arrow::TimestampType&>(type).unit()];
  }
}

}  // namespace riffle
