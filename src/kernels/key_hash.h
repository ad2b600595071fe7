#pragma once

#include "kernels/key_column.h"

namespace riffle {

/// Clears flags[i] unless row i has the same bytes in both columns. Ignores NULLs.
void ClearIfOtherBytes(const Column& a, const Column& b, uint8_t* flags);

/// Some rows' keys, for comparing by equality. There may be no columns; all rows are then equal.
struct EqualityKeys {
  /// A byte a row: 0 if any of its keys is NULL, so that it equals nothing. Absent if none is.
  Buffer Validity() const;

  /// Equal keys give equal hashes, whatever their layout.
  PoolVector<uint64_t> Hashes(uint64_t seed = 0) const;

  /// Whether equal hashes also mean equal keys.
  bool HashesAreExact() const;

  /// Clears flags[i] unless row rows[i] equals row other_rows[i] of `other`. Ignores NULLs.
  void ClearIfDifferent(Rows rows, const EqualityKeys& other, Rows other_rows,
                        uint8_t* flags) const;

  int64_t size = 0;
  Keys columns;
  Buffer usable;  ///< If present, a row with 0 here counts as having a NULL key.
};

}  // namespace riffle
