#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

namespace riffle {

/// A region's clock, or a fixed offset. Times are microseconds since 1970. It remembers what it has
/// looked up, so each thread needs its own copy.
class TimeZone {
 public:
  /// By Java's names: "Europe/Paris", "UTC", "Z", "+05:30", "GMT-8", "PST".
  static std::optional<TimeZone> Find(std::string_view name);

  /// What the clock is ahead of UTC at an instant.
  int64_t OffsetAt(int64_t instant);

  /// The same for a reading of the clock. One that it skips or repeats has the earlier offset.
  int64_t OffsetAtLocal(int64_t reading);

 private:
  struct Span {
    int64_t begin;
    int64_t offset;
  };

  const void* region_ = nullptr;  // A std::chrono::time_zone, whose header is slow to compile.
  int64_t fixed_offset_ = 0;
  std::map<int64_t, Span> spans_by_end_;  // In seconds.
};

}  // namespace riffle
