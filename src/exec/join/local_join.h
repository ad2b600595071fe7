#pragma once

#include <span>

#include "base/tuning.h"
#include "columns/source.h"
#include "kernels/key_table.h"
#include "plan/join_spec.h"

// The part of a join that one thread does on rows that are at hand, whatever brought them there.

namespace riffle {

/// `key_columns` holds the side's key columns alone, in the order of the keys.
EqualityKeys JoinKeysIn(const JoinSpec& spec, Side side, const Batch& key_columns);

/// The same from a batch with all of the side's columns.
EqualityKeys JoinKeysOf(const JoinSpec& spec, Side side, const Batch& batch);

/// The memory that a side takes once it is built.
int64_t BuiltBytes(const Extent& side);

/// The side that takes less; the right if they take the same.
Side SmallerSide(const BySide<Extent>& extents);

/// Assembles some columns of a join's result from the rows of its sides.
class JoinOutput {
 public:
  JoinOutput(const JoinSpec& spec, std::span<const int> columns, const BatchSink& sink)
      : spec_(spec), columns_(columns), sink_(sink) {}

  /// Some rows of a batch, or NULLs if there is no batch.
  struct Selection {
    const Batch* batch = nullptr;
    Rows rows;
    bool is_whole = false;  ///< The rows are all of the batch, in order.
  };

  void Emit(const BySide<Selection>& sides) const;

  /// The rows of one side whose flag is 1 where `rules` want the matched, or 0 the unmatched.
  void EmitAlone(const JoinRules& rules, Side side, const Batch& batch, std::string_view matched,
                 const Tuning& tuning) const;

 private:
  const JoinSpec& spec_;
  std::span<const int> columns_;
  const BatchSink& sink_;
};

/// One side's rows in memory, indexed by key. Thread-safe.
class BuiltSide {
 public:
  BuiltSide(const JoinSpec& spec, Side side, Batch rows, HashIndex::Method method);

  const Batch& rows() const { return rows_; }
  PoolVector<Match> Find(const EqualityKeys& keys) const { return table_.Find(keys); }

  /// Sets the flags, a byte for each row here, of the rows that were found.
  void MarkMatched(std::span<const Match> matches, char* flags) const;

  /// Emits each row of `probe` with each of its matches, in batches of bounded size.
  void EmitPairs(const Batch& probe, std::span<const Match> matches, const Tuning& tuning,
                 const JoinOutput& output) const;

 private:
  Side side_;
  Batch rows_;
  int64_t bytes_per_row_;
  KeyTable table_;
};

/// A byte for each match: 1 if it has any row.
Buffer MatchedFlags(std::span<const Match> matches);

}  // namespace riffle
