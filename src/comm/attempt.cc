#include "comm/attempt.h"

#include "comm/communicator.h"
#include "riffle/error.h"

namespace riffle {

std::exception_ptr Attempt(Communicator& comm, const std::function<void()>& job) {
  std::exception_ptr own;
  try {
    comm.RunTogether([&] {
      try {
        job();
      } catch (...) {
        own = std::current_exception();
        throw;
      }
    });
    return nullptr;
  } catch (const StoppedEarly&) {
    throw;
  } catch (const Error&) {
    return own ? own : std::make_exception_ptr(Stopped());
  }
}

}  // namespace riffle
