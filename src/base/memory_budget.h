#pragma once

#include <atomic>
#include <cstdint>

namespace riffle {

/// The memory that a rank may fill with rows it keeps. A refusal means: spill. Thread-safe.
class MemoryBudget {
 public:
  explicit MemoryBudget(int64_t bytes) : free_bytes_(bytes) {}

  bool TryReserve(int64_t bytes) {
    int64_t free = free_bytes_;
    while (free >= bytes) {
      if (free_bytes_.compare_exchange_weak(free, free - bytes)) {
        NoteShortfall();
        return true;
      }
    }
    return false;
  }

  void Release(int64_t bytes) { free_bytes_ += bytes; }
  int64_t free_bytes() const { return free_bytes_; }

  /// Counts memory that rows would take if they had not been spilled; negative once they are gone.
  void AddSpilled(int64_t bytes) {
    spilled_bytes_ += bytes;
    if (bytes > 0) NoteShortfall();
  }

  /// How much larger the budget had to be, since the previous call, for nothing to spill.
  int64_t TakeShortfall() { return shortfall_.exchange(0); }

 private:
  void NoteShortfall() {
    const int64_t now = spilled_bytes_ - free_bytes_;
    for (int64_t most = shortfall_; now > most;) {
      if (shortfall_.compare_exchange_weak(most, now)) return;
    }
  }

  std::atomic<int64_t> free_bytes_;
  std::atomic<int64_t> spilled_bytes_ = 0;
  std::atomic<int64_t> shortfall_ = 0;
};

/// A share of a budget that returns itself. Not thread-safe.
class Reservation {
 public:
  explicit Reservation(MemoryBudget& budget) : budget_(budget) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { budget_.Release(bytes_); }

  /// Shrinking always succeeds.
  bool TryResize(int64_t bytes) {
    if (bytes <= bytes_) {
      budget_.Release(bytes_ - bytes);
    } else if (!budget_.TryReserve(bytes - bytes_)) {
      return false;
    }
    bytes_ = bytes;
    return true;
  }

 private:
  MemoryBudget& budget_;
  int64_t bytes_ = 0;
};

}  // namespace riffle
