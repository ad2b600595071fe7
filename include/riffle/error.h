#pragma once

#include <stdexcept>

namespace riffle {

/// A job failed. The message names the cause and the place; every rank gets the same one.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request itself is wrong, whatever the data holds.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace riffle
