#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/file.h"

namespace riffle {

/// XXH3 of bytes that arrive in pieces.
class Checksum {
 public:
  Checksum();
  ~Checksum();

  void Add(std::string_view bytes);
  uint64_t value() const;

  static uint64_t Of(const File& file, int64_t offset, int64_t bytes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace riffle
