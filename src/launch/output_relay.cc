#include "launch/output_relay.h"

#include <array>
#include <cstdio>

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"

namespace riffle {

OutputRelay::OutputRelay() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) FailWithErrno("make", "a pipe");
  inlet_.emplace(ends[1], "a pipe");
  copier_ = std::jthread([this, outlet = ends[0]] {
    const Descriptor closes(outlet, "a pipe");
    std::array<char, 1 << 16> bytes{};
    for (ssize_t count = 0; (count = read(outlet, bytes.data(), bytes.size())) > 0;) {
      if (std::fwrite(bytes.data(), count, 1, stdout) == 1 && std::fflush(stdout) == 0) continue;
      error_ = errno;
      return;
    }
  });
}

void OutputRelay::Finish() {
  inlet_.reset();
  copier_.join();
  errno = error_;
  if (error_ != 0 && error_ != EPIPE) FailWithErrno("write to", "standard output");
}

std::string OutputRelay::path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), inlet_->get());
}

}  // namespace riffle
