#pragma once

#include <cstdint>
#include <optional>

namespace riffle {

/// The checksum of `count` bytes or blocks.
struct CountedChecksum {
  uint32_t sum = 0;
  int64_t count = 0;
};

/// The checksum of two runs of data, one after the other.
using CombineChecksums = CountedChecksum (*)(CountedChecksum first, CountedChecksum second);

/// What one reader knows of the checksums of members that it saw only a part of.
struct ChecksumShare {
  /// Up to the first end of a member, or of the whole range if none ends in it.
  CountedChecksum head;
  /// What that end says. Its count is modulo 2^32, or else -1.
  std::optional<CountedChecksum> stored;
  /// After the last end of a member.
  CountedChecksum tail;

  /// Records the sum since the range's start or since the last end, whichever is later.
  void SetOpenPart(CountedChecksum part) { (stored ? tail : head) = part; }

  void EndMember(CountedChecksum found, CountedChecksum expected) {
    if (!stored) {
      head = found;
      stored = expected;
    }
    tail = {};
  }
};

/// Fails unless a member's data has the checksum that is stored with it.
void VerifyChecksum(CountedChecksum found, CountedChecksum stored);

}  // namespace riffle
