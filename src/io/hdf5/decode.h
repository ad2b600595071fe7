#pragma once

#include "columns/batch.h"
#include "io/hdf5/element_type.h"
#include "io/hdf5/global_heap.h"

namespace riffle::hdf5 {

/// Turns stored values into columns.
struct ValueDecoder {
  /// `bytes` holds `count` values one after another, and may become part of the column.
  Column Decode(const ElementType& type, const Buffer& bytes, int64_t count) const;

  GlobalHeap* heap;      ///< Null if libhdf5 has read the values, and left its pointers in them.
  std::string encoding;  ///< Of text that states none; empty for UTF-8.
};

/// The `size` bytes at `offset` of each of `count` records, one after another.
Buffer Extract(const Buffer& records, int64_t record_size, int64_t offset, int64_t size,
               int64_t count);

/// Copies `count` pieces of `size` bytes that lie the given steps apart.
void CopyPieces(const char* from, int64_t from_step, char* to, int64_t to_step, int64_t size,
                int64_t count);

}  // namespace riffle::hdf5
