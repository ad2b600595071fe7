#pragma once

#include <memory>

#include "columns/source.h"

namespace riffle {

/// Rows that the ranks hold already, each its own: a program's data, or a result that it has kept.
struct HeldTable {
  std::shared_ptr<const Source> source;
  Extent extent;  ///< On all ranks together.

  /// Whether the rows are in the program's memory, and so may differ from one action to the next.
  bool may_change = false;

  /// Stands for the rows in a fingerprint, alike on all ranks. It is renewed if they may change.
  mutable uint64_t identity = 0;
};

}  // namespace riffle
