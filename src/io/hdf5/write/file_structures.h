#pragma once

#include <span>
#include <string>

#include "base/bytes.h"
#include "io/hdf5/write/column_arrays.h"

// The structures of the HDF5 File Format Specification that say where cells lie. libhdf5 can only
// point at bytes that it wrote itself, from one thread, so riffle writes these: the oldest
// versions, with addresses and lengths of 8 bytes.

namespace riffle::hdf5 {

constexpr int64_t kHeapReferenceBytes = 16;

/// Variable cells in global heap collections, and a reference to each.
struct Heaps {
  /// A reference's length counts elements of `element_bytes`.
  Heaps(const Cells& cells, int element_bytes);

  /// Makes the references right for collections that are written at `address`.
  void MoveTo(int64_t address) const;

  Buffer collections;
  Buffer references;
};

struct IndexEntry {
  int64_t first_row;
  int64_t address;
  uint32_t bytes;
  uint32_t skipped_filters;  ///< A bit for each.
};

/// Appends the B-tree of a dataset's chunks, which are in order and at least one, to `out`, which
/// will lie at `out_address`. Returns the address of its root.
int64_t AppendChunkIndex(std::span<const IndexEntry> chunks, int64_t chunk_rows, int dimensions,
                         int64_t out_address, ByteWriter& out);

/// In a file's `image`, points the dataset whose header is at `header` to its B-tree or its cells.
void SetDataAddress(std::string& image, int64_t header, int64_t address);

void SetFileSize(std::string& image, int64_t bytes);

}  // namespace riffle::hdf5
