#pragma once

#include <string>
#include <string_view>

#include "base/buffer.h"

namespace riffle::hdf5 {

/// The filters that h5py has without plugins.
enum class ChunkCodec { kNone, kGzip, kLzf };

/// By the name that --compression takes; gzip if that is empty.
ChunkCodec ChunkCodecNamed(const std::string& name);

struct FilteredChunk {
  Buffer bytes;
  bool is_compressed;  ///< If not, it is as it was given: all filters are skipped.
};

/// Does what HDF5's shuffle filter, if `shuffle_width` is over 1, and then `compression` would.
FilteredChunk FilterChunk(const Buffer& chunk, int shuffle_width, ChunkCodec compression);

}  // namespace riffle::hdf5
