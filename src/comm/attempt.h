#pragma once

#include <exception>
#include <functional>

namespace riffle {

class Communicator;

/// Collective. Runs a job that may fail, after which the ranks can go on together. Gives null on
/// all ranks if it succeeded on all. Otherwise each gets what to rethrow in order to fail as if
/// nothing had been caught. A request to stop is thrown.
std::exception_ptr Attempt(Communicator& comm, const std::function<void()>& job);

}  // namespace riffle
