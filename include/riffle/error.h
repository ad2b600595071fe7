#pragma once

#include <stdexcept>

#include "riffle/export.h"

namespace riffle {

/// A job failed. The message names the cause and the place; every rank gets the same one.
class RIFFLE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request itself is wrong, whatever the data holds.
class RIFFLE_API UsageError : public Error {
 public:
  using Error::Error;
};

/// The sample that a text table's types were inferred from did not foresee one of its values.
/// Reading the table again with samplingRatio=1 succeeds.
class RIFFLE_API SampleMissed : public Error {
 public:
  using Error::Error;
};

/// The job was asked to stop, and has saved what it could in its checkpoint.
class RIFFLE_API StoppedEarly : public Error {
 public:
  using Error::Error;
};

}  // namespace riffle
