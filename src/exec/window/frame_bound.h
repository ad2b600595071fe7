#pragma once

#include "exec/window/window_column.h"
#include "expr/decimal.h"

namespace riffle {

/// Finds where frames start, or where they end: at the position after their last row.
class FrameBound {
 public:
  /// Both are included.
  struct Reach {
    int64_t least;
    int64_t greatest;
  };

  FrameBound(const WindowNode& node, const WindowFrame& frame, bool is_end);

  void Prepare(const Directory& directory);

  /// Adds the column that it reads, if any.
  std::vector<int> WithInputs(std::vector<int> columns) const;

  /// How far the bound is from its row's position, if that is fixed.
  std::optional<int64_t> shift() const { return shift_; }

  /// For each row, a position within its group.
  Positions Find(const OpenPiece& open) const;

  /// Where the bounds of a piece within one group may lie; and the pieces that they may fall
  /// inside.
  Reach ReachOf(const Directory& directory, int index) const;
  void ListCutPieces(const Directory& directory, Reach reach, const WindowColumn::Need& need) const;

 private:
  /// Numbers that rise with the rows of a group.
  using Levels = PoolVector<Int128>;

  Levels LevelsOf(const Column& values) const;
  Levels KeyLevels(const Column& keys) const;

  /// The bound is at the first row whose key is not below the target.
  Levels Targets(const Column& keys) const;

  /// The first piece of the group that has a key which is not below the target.
  int PieceWith(Piece::Run group, Int128 target) const;

  Positions FindByRows(const OpenPiece& open) const;
  Positions FindByKeys(const OpenPiece& open) const;

  WindowFrame::Bound::Kind kind_;
  bool by_rows_;
  bool is_end_;
  std::optional<int64_t> shift_;

  // For a RANGE frame with an offset. The expressions are over the key alone.
  SortKey order_;
  int edge_column_ = 0;
  ExprPtr key_;
  ExprPtr target_;
  Int128 added_level_ = 0;
  int64_t disorder_ = 0;  // How far a later row's target may lie below an earlier one's.
  Levels edge_levels_;
};

}  // namespace riffle
