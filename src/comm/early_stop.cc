#include "comm/early_stop.h"

#include <algorithm>
#include <atomic>
#include <ctime>

#include "base/machine.h"
#include "riffle/error.h"

namespace riffle::early_stop {
namespace {

using std::chrono::seconds;

std::atomic<bool> requested = false;
std::atomic<std::time_t> deadline = 0;
std::atomic<Response> current_response = Response::kWait;

}  // namespace

void Request() { requested = true; }

bool IsRequested() { return requested || (deadline != 0 && std::time(nullptr) >= deadline); }

void FollowSlurmDeadline() {
  const auto end = machine::IntegerVariable("SLURM_JOB_END_TIME");
  const std::time_t now = std::time(nullptr);
  if (!end || *end < now) return;  // A job that runs past its end has been given more time.
  const int64_t start = machine::IntegerVariable("SLURM_JOB_START_TIME").value_or(now);
  deadline = *end - MarginFor(seconds(*end - start)).count();
}

seconds MarginFor(seconds limit) {
  return std::min(std::clamp(limit / 10, seconds(20), seconds(300)), limit / 2);
}

Scope::Scope(Response response) : outer_(current_response.exchange(response)) {}
Scope::~Scope() { current_response = outer_; }

void ThrowIfInterrupted() {
  if (current_response == Response::kInterrupt && IsRequested()) Throw();
}

void Throw() { throw StoppedEarly("stopped early; the same command resumes from the checkpoint"); }

}  // namespace riffle::early_stop
