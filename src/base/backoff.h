#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/activity.h"

namespace riffle {

/// Paces a polling loop: quick while the wait is short, asleep once it is long.
class Backoff {
 public:
  void Wait() {
    constexpr int kYields = 50;
    constexpr int kLongestSleepMicroseconds = 500;
    const activity::Scope waiting(activity::kWaiting);
    if (++waits_ <= kYields) return std::this_thread::yield();
    waits_ = std::min(waits_, kYields + kLongestSleepMicroseconds / 10);
    std::this_thread::sleep_for(std::chrono::microseconds(10 * (waits_ - kYields)));
  }

  void Reset() { waits_ = 0; }

 private:
  int waits_ = 0;
};

}  // namespace riffle
