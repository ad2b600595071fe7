#include "base/activity.h"

#include <chrono>
#include <utility>

namespace riffle::activity {
namespace {

using Clock = std::chrono::steady_clock;

std::array<Nanoseconds, kWaiting> totals;
thread_local Work current;
thread_local Clock::time_point since;

Work SwitchTo(Work work) {
  if (work.kind == current.kind && work.account == current.account) return work;
  const Clock::time_point now = Clock::now();
  const int64_t spent = std::chrono::nanoseconds(now - std::exchange(since, now)).count();
  if (current.kind != kWaiting) {
    totals[current.kind] += spent;
    if (current.account != nullptr) *current.account += spent;
  }
  return std::exchange(current, work);
}

}  // namespace

Work Current() { return current; }

Scope::Scope(Work work) : outer_(SwitchTo(work)) {}
Scope::~Scope() { SwitchTo(outer_); }

std::array<double, kWaiting> TakeSeconds() {
  std::array<double, kWaiting> seconds{};
  for (size_t kind = 0; kind < seconds.size(); ++kind) {
    seconds[kind] = totals[kind].exchange(0) / 1e9;
  }
  return seconds;
}

}  // namespace riffle::activity
