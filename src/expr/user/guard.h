#pragma once

#include <string>

namespace riffle {

/// Turns whatever a user's code throws into an Error that says whose it was.
class Guard {
 public:
  /// `subject` is like "the function f". Only with one rank does the message need to be told which
  /// it is: with more, the agreement on the failure adds that.
  Guard(std::string subject, int ranks) : subject_(std::move(subject)), is_alone_(ranks == 1) {}

  template <class Action>
  auto operator()(const Action& action) const {
    try {
      return action();
    } catch (...) {
      FailForCurrentException();
    }
  }

 private:
  [[noreturn]] void FailForCurrentException() const;

  std::string subject_;
  bool is_alone_;
};

}  // namespace riffle
