#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "base/buffer.h"

namespace riffle {

/// A set of hashes that may wrongly hold a few more. Each has four bits in one word, so a test
/// costs one cache miss. Add is thread-safe.
class BloomFilter {
 public:
  /// At this size about 1% of the absent hashes seem present.
  static constexpr int64_t kBitsPerKey = 12;

  explicit BloomFilter(size_t words) : words_(words, 0) {}

  void Add(uint64_t hash) {
    std::atomic_ref(words_[Place(hash)]).fetch_or(Bits(hash), std::memory_order_relaxed);
  }

  bool MayHold(uint64_t hash) const { return (~words_[Place(hash)] & Bits(hash)) == 0; }

  /// The union of filters of one size is the OR of these.
  std::span<uint64_t> words() { return words_; }

 private:
  size_t Place(uint64_t hash) const { return (hash >> 32) * words_.size() >> 32; }

  static uint64_t Bits(uint64_t hash) {
    uint64_t bits = 0;
    for (int shift = 0; shift < 24; shift += 6) bits |= uint64_t{1} << (hash >> shift & 63);
    return bits;
  }

  PoolVector<uint64_t> words_;
};

}  // namespace riffle
