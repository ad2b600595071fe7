#pragma once

#include <optional>

#include "columns/source.h"
#include "exec/join/range_terms.h"
#include "kernels/key_hash.h"
#include "plan/join_spec.h"

namespace riffle {

/// A join with what all its strategies derive from it.
struct PreparedJoin : JoinSpec {
  explicit PreparedJoin(JoinSpec spec);

  /// The columns that decide what a side's rows match, and those that some outputs come from.
  std::vector<int> NeededColumns(Side side, std::span<const int> wanted_outputs) const;

  /// A side's key columns, given alone and in the order of the keys, in the keys' types.
  Batch InKeyTypes(Side side, Batch key_columns) const;

  /// From what InKeyTypes gives. A key whose NULLs match becomes two columns without NULLs.
  EqualityKeys KeysIn(const Batch& values) const;

  /// From a batch with all of the side's columns.
  EqualityKeys KeysOf(Side side, const Batch& batch) const;

  /// Whether a side's key columns are hashed as they are, so that others may rely on that hash.
  bool HashesAsItIs(Side side) const;

  /// Where some columns of a side are in the result, if all are there with their types.
  std::optional<std::vector<int>> OutputsOf(Side side, std::span<const int> columns) const;

  /// The most memory that a side takes while it is built, an index of intervals included.
  int64_t IndexedBytes(const Extent& side) const;

  /// About how much a row of the result takes.
  int64_t ResultRowBytes(const BySide<Extent>& extents) const;

  JoinRules rules;  ///< A mark join keeps both the matched and the unmatched rows of the left.
  std::optional<RangeTerms> range;
};

/// The most memory that a side takes while its keys are indexed.
int64_t BuiltBytes(const Extent& side);

/// The side that takes less; the right if they take the same.
Side SmallerSide(const BySide<Extent>& extents);

/// A batch of `width` columns in which those given have these places, and the others are empty.
Batch Scattered(Batch batch, std::span<const int> places, int width);

}  // namespace riffle
