#pragma once

#include <optional>

#include "kernels/key_hash.h"

namespace riffle {

/// Numbers the keys within the ranges that some integer columns span, so that a key is one word.
class KeyPacker {
 public:
  /// Nothing unless all columns are integers whose ranges, multiplied, fit a word.
  static std::optional<KeyPacker> For(const EqualityKeys& keys);

  /// How many numbers there are.
  uint64_t size() const { return size_; }

  /// Numbers the rows from `begin` on. A key outside the ranges gets size(); a NULL, any number.
  void Pack(const EqualityKeys& keys, size_t begin, std::span<uint64_t> out) const;

 private:
  struct Digit {
    uint64_t least;
    uint64_t span;
  };

  std::vector<Digit> digits_;
  uint64_t size_ = 1;
};

}  // namespace riffle
