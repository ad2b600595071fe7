#pragma once

#include "base/hash.h"
#include "columns/batch.h"

namespace riffle {

/// Of all the values, in whatever layout, for telling tables apart.
inline uint64_t Hash(const Batch& batch, uint64_t hash) {
  for (const Column& column : batch.columns) {
    for (int64_t row = 0; row < column.size; ++row) {
      hash = column.IsNull(row) ? Mix(hash + 1) : HashText(column.BytesAt(row), hash);
    }
  }
  return hash;
}

}  // namespace riffle
