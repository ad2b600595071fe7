#pragma once

#include <utility>

#include <unistd.h>

#include "base/error.h"

namespace riffle {

/// Closes a descriptor that is no file with a name.
class Descriptor {
 public:
  /// Takes the result of the call that opens `what`, and fails if that did.
  Descriptor(int result, std::string_view what) : number_(result) {
    if (result < 0) FailWithErrno("open", what);
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace riffle
