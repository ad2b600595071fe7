#pragma once

#include <optional>
#include <string>
#include <thread>

#include "launch/descriptor.h"

namespace riffle {

/// A path on this host. What other processes write to it goes to this one's standard output.
class OutputRelay {
 public:
  OutputRelay();
  OutputRelay(const OutputRelay&) = delete;
  OutputRelay& operator=(const OutputRelay&) = delete;
  ~OutputRelay() { inlet_.reset(); }

  /// Waits until those processes have ended, and all has been passed on.
  void Finish();

  std::string path() const;

 private:
  std::optional<Descriptor> inlet_;
  int error_ = 0;
  std::jthread copier_;
};

}  // namespace riffle
