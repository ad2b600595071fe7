#pragma once

#include "comm/rank_context.h"
#include "exec/join/join_index.h"
#include "exec/join/join_output.h"

namespace riffle {

/// Which rows of a built side have been matched. Threads may share it.
struct BuiltMarks {
  Buffer flags;  ///< A byte for each row, and then zeros up to a whole word.
  /// For each entry of the index, a later one before which all are marked; or 0. Only if it helps.
  PoolVector<uint32_t> skips;
};

/// What a pass of the probing side is for. Unless it wants pairs, it stops at the first match.
struct ProbeGoals {
  const JoinOutput* pairs = nullptr;
  bool probe_flags = false;
  BuiltMarks* built_marks = nullptr;
};

/// One side's rows in memory with their index: the part of a join that works on rows at hand,
/// whatever brought them there. Thread-safe.
class BuiltSide {
 public:
  BuiltSide(const RankContext& context, const PreparedJoin& join, Side side, Batch rows,
            HashIndex::Method method, const Shares& shares = OneShare);

  const Batch& rows() const { return rows_; }
  const JoinIndex& index() const { return index_; }
  int64_t ByteSize() const;

  BuiltMarks NewMarks() const;

  /// Returns a byte for each row of `probe`, 1 if it has a match, if that is among the goals.
  Buffer Probe(const Batch& probe, const ProbeGoals& goals) const;

 private:
  class PairCheck;

  size_t PairsPerBatch(const Batch& probe, int64_t pairs) const;
  void EmitPairs(const Batch& probe, Rows probe_rows, Rows built_rows, bool probe_ascends,
                 const JoinOutput& output) const;
  void EmitAllPairs(const Batch& probe, std::span<const Match> matches,
                    const JoinOutput& output) const;
  void MarkAll(std::span<const Match> matches, BuiltMarks& marks) const;
  Buffer ProbeOneRow(const Batch& probe, const ProbeGoals& goals) const;

  /// Gathers candidate pairs and keeps those that satisfy the condition (pair_check.cc).
  Buffer CheckCandidates(const Batch& probe, JoinIndex::Candidates candidates,
                         const ProbeGoals& goals) const;

  const RankContext& context_;
  const PreparedJoin& join_;
  Side side_;
  Batch rows_;
  int64_t row_bytes_;
  JoinIndex index_;
  bool entries_are_rows_;
  ExprPtr one_row_condition_;  // With the only row's values in it, over the other side's columns.
};

}  // namespace riffle
