#pragma once

#include "expr/aggregate/accumulator.h"
#include "kernels/key_column.h"

namespace riffle {

/// Keeps all rows, as an array: of the one input, or of structs of several.
Part ListPart(Exprs inputs);

/// The rows that a ListPart has kept: group i has those from offsets[i] to offsets[i + 1].
struct RowLists {
  /// Sorts each group's rows by `order`, which refers to the inputs. Stable.
  RowLists(const Part& part, const Batch& states, const std::vector<SortKey>& order);

  Batch rows;
  PoolVector<uint32_t> offsets;
};

}  // namespace riffle
