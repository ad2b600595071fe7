#pragma once

#include <chrono>

/// A wish that the job stop soon and keep its checkpoint. It spreads from any rank to all.
namespace riffle::early_stop {

/// Safe in a signal handler.
void Request();
bool IsRequested();

/// Makes the request ahead of SLURM_JOB_END_TIME, where Slurm sets that.
void FollowSlurmDeadline();

/// How long before a time limit to begin stopping.
std::chrono::seconds MarginFor(std::chrono::seconds limit);

/// What a request does while a Scope lasts. Outside any, it waits.
enum class Response {
  kWait,       ///< The stage asks IsRequested itself, and saves its work.
  kInterrupt,  ///< There is nothing to save, so Communicator::ThrowIfStopped throws.
};

class Scope {
 public:
  explicit Scope(Response response);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  Response outer_;
};

void ThrowIfInterrupted();

/// Throws StoppedEarly.
[[noreturn]] void Throw();

}  // namespace riffle::early_stop
