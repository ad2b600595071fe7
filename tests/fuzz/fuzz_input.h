#pragma once

#include <cstdlib>
#include <string>

#include <sys/mman.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"

namespace riffle::fuzz {

/// A fuzzer's bytes: the first makes choices, and the rest is data.
struct Input {
  Input(const uint8_t* bytes, size_t size)
      : choices(size == 0 ? 0 : bytes[0]),
        data(Buffer::CopyOf(std::string_view(reinterpret_cast<const char*>(bytes), size)
                                .substr(size == 0 ? 0 : 1))) {}

  /// The path of a file that holds the data.
  std::string AsFile() const {
    static const int kDescriptor = memfd_create("input", 0);
    if (ftruncate(kDescriptor, 0) != 0 || pwrite(kDescriptor, data.data(), data.size(), 0) < 0) {
      std::abort();
    }
    return "/dev/fd/" + std::to_string(kDescriptor);
  }

  size_t choices;
  Buffer data;
};

/// The body of a fuzzer for which it is no fault to refuse the input.
inline int Try(void (*run)(const Input&), const uint8_t* bytes, size_t size) try {
  run({bytes, size});
  return 0;
} catch (const Error&) {
  return 0;
}

inline void Require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace riffle::fuzz
