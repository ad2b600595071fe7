#pragma once

#include <optional>

#include "exec/join/interval_ends.h"
#include "exec/join/prepared_join.h"
#include "kernels/interval_index.h"
#include "kernels/key_table.h"

namespace riffle {

/// Narrows down the rows of one side that a row of the other may match: by the keys, and among
/// the rows of a key by the join's range, if it has one. Thread-safe.
class JoinIndex {
 public:
  struct Candidates {
    PoolVector<Match> matches;   ///< For each probing row.
    PoolVector<uint64_t> highs;  ///< Its interval's end, if there is an index of intervals.
  };

  JoinIndex(const PreparedJoin& join, Side side, const Batch& rows, HashIndex::Method method,
            const Shares& shares);

  Candidates Find(const Batch& probe) const;

  /// What matches refer to.
  Rows entries() const { return intervals_ ? intervals_->rows() : table_->rows(); }
  const KeyTable& table() const { return *table_; }

  /// If present, it must sift a match's entries.
  const IntervalIndex* intervals() const { return intervals_ ? &*intervals_ : nullptr; }

  /// What remains to be checked of the condition; may be null.
  const ExprPtr& unchecked() const { return intervals_ ? join_.range->rest : join_.condition; }

  int64_t ByteSize() const;

 private:
  const PreparedJoin& join_;
  Side side_;
  std::optional<KeyTable> table_;
  std::optional<IntervalIndex> intervals_;
  BySide<std::optional<EndWords>> words_;  // For each inequality.
};

}  // namespace riffle
