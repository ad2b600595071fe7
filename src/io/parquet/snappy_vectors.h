#pragma once

namespace riffle {

struct SnappyProgress {
  const char* in;  ///< Null if a tag could not be followed.
  char* out;
};

/// Follows Snappy's usual tags from `at` for as long as it can, which may be not at all: it needs
/// AVX-512's byte permutes, and leaves long literals and the last bytes to the caller.
/// The output starts at `begin`, and both sides are padded.
SnappyProgress DecompressWithVectors(SnappyProgress at, const char* in_end, const char* begin,
                                     const char* out_end);

}  // namespace riffle
