#pragma once

#include <cfenv>

namespace riffle {

/// While it lives, floating point on this thread and those that it starts rounds to the nearest,
/// keeps denormals and never traps, whatever a calling program has set.
class DefaultRounding {
 public:
  DefaultRounding() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultRounding(const DefaultRounding&) = delete;
  DefaultRounding& operator=(const DefaultRounding&) = delete;
  ~DefaultRounding() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

}  // namespace riffle
