#pragma once

#include <memory>

#include "io/hdf5/stored_array.h"
#include "io/table_file.h"

namespace riffle::hdf5 {

/// Reads the bytes of an array's rows, forwards. Not thread-safe.
class ArrayCursor {
 public:
  /// Calls will keep to `rows`. A frugal cursor spends time in order to hold less than a band.
  static std::unique_ptr<ArrayCursor> Over(const StoredArray& array, RowRange rows, bool is_frugal);

  virtual ~ArrayCursor() = default;

  virtual Buffer Read(RowRange rows) = 0;
};

}  // namespace riffle::hdf5
