#pragma once

#include <span>

#include "base/tuning.h"
#include "exec/join/prepared_join.h"

namespace riffle {

/// What a row in a partition is among its copies (copied_rows.h).
enum Role : uint8_t { kSole, kHome, kGuest };

/// Assembles some columns of a join's result from the rows of its sides.
class JoinOutput {
 public:
  /// Some rows of a batch, or NULLs if there is no batch.
  struct Selection {
    const Batch* batch = nullptr;
    Rows rows;
    bool ascends = false;  ///< Strictly. Rows without a gap are then not copied.
  };

  JoinOutput(const JoinSpec& spec, std::span<const int> columns, const Tuning& tuning,
             const BatchSink& sink)
      : spec_(spec), columns_(columns), tuning_(tuning), sink_(sink) {}

  /// Says where a side has its Role. A copied row is then never emitted alone, and nor is a pair of
  /// two guests, which also meet where one of them is at home.
  void HeedRoles(Side side, int column) { role_columns_[side] = column; }

  void EmitPairs(const BySide<Selection>& sides) const;

  /// The rows of one side that `rules` want on their own, given a byte for each: 1 if it matched.
  void EmitAlone(const JoinRules& rules, Side side, const Batch& batch,
                 const Buffer& matched) const;

 private:
  /// `marks` is a byte for each row, which only a mark join needs.
  void Emit(const BySide<Selection>& sides, const Buffer& marks = {}) const;

  const JoinSpec& spec_;
  std::span<const int> columns_;
  const Tuning& tuning_;
  const BatchSink& sink_;
  BySide<int> role_columns_ = {-1, -1};
};

}  // namespace riffle
