#pragma once

#include <memory>

#include "io/hdf5/stored_array.h"

namespace riffle::hdf5 {

/// The elements of one chunk. Not thread-safe.
class Chunk {
 public:
  virtual ~Chunk() = default;

  /// No call goes back to elements before the end of the previous one.
  virtual void CopyTo(int64_t first, int64_t count, char* out) = 0;

  /// Whether it holds all its elements in memory.
  virtual bool is_whole() const { return false; }
};

/// With `is_frugal`, a large chunk is inflated a part at a time, which takes twice as long.
std::unique_ptr<Chunk> ReadChunk(const StoredArray& array, const ChunkPlace& place, bool is_frugal);

/// For a chunk whose stored bytes are at hand.
std::unique_ptr<Chunk> DecodeChunk(const StoredArray& array, Buffer stored,
                                   uint32_t skipped_filters);

}  // namespace riffle::hdf5
