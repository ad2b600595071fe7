#pragma once

#include "expr/function.h"
#include "expr/window_call.h"

namespace riffle {

Family WindowFamily();

enum class Ranking { kRowNumber, kRank, kDenseRank, kPercentRank, kCumeDist, kNtile };

std::optional<Ranking> RankingOf(const WindowCall& resolved);

/// lag, lead and nth_value all give the value of one row of their frame.
struct RowChoice {
  ExprPtr value;
  bool from_end = false;
  int64_t skipped = 0;  ///< Rows before the chosen one.
  bool ignore_nulls = false;
  ExprPtr otherwise;  ///< If the frame has no such row; null for NULL.
};

std::optional<RowChoice> RowChoiceOf(const WindowCall& resolved);

/// Whether each row's frame is its whole partition.
bool IsWholePartition(const WindowFrame& frame);

/// The value of a literal whole number.
int64_t IntegerOf(const Expr& literal);

}  // namespace riffle
