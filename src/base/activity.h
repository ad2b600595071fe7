#pragma once

#include <array>
#include <atomic>
#include <cstdint>

/// Books each thread's time by what it is doing, and for which operator. A change costs one look at
/// the clock, so it is for batches and system calls, and never for rows.
namespace riffle::activity {

enum Kind { kCompute, kExchange, kIo, kWaiting };

using Nanoseconds = std::atomic<int64_t>;

struct Work {
  Kind kind = kWaiting;            ///< Waiting is not booked: it is the time that is left over.
  Nanoseconds* account = nullptr;  ///< An operator's, which gets the time as well.
};

/// What this thread is doing.
Work Current();

/// While it lasts, the thread does other work.
class Scope {
 public:
  explicit Scope(Work work);
  explicit Scope(Kind kind) : Scope(Work{kind, Current().account}) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  Work outer_;
};

/// The time of all threads in each kind of work since the previous call.
std::array<double, kWaiting> TakeSeconds();

}  // namespace riffle::activity
