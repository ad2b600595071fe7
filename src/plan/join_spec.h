#pragma once

#include <array>
#include <string>
#include <vector>

#include "expr/expression.h"
#include "riffle/options.h"

namespace riffle {

enum Side { kLeft, kRight };
constexpr std::array kSides = {kLeft, kRight};
constexpr std::array kSideNames = {"left", "right"};
constexpr Side Other(Side side) { return side == kLeft ? kRight : kLeft; }

template <class T>
using BySide = std::array<T, 2>;

/// Which rows a join gives.
struct JoinRules {
  static JoinRules Of(JoinType type);

  /// Whether any rows of a side come out without a partner.
  bool KeepsAlone(Side side) const { return matched[side] || unmatched[side]; }

  bool pairs = false;
  BySide<bool> matched{};    ///< Each row that has a match, once, on its own.
  BySide<bool> unmatched{};  ///< Each row that has none, with NULLs for the other side.
};

/// A join with its names resolved.
struct JoinSpec {
  struct Key {
    BySide<int> columns;
    TypePtr type;              ///< What both are cast to for comparing.
    bool nulls_match = false;  ///< For <=>.
  };

  /// Where a column of the result comes from: a column of either side, or -1. An outer join's
  /// shared key has both, and takes the left if that is present.
  using Output = BySide<int>;

  /// `names` is what messages call the two tables.
  static JoinSpec Resolve(const BySide<SchemaPtr>& inputs, const BySide<std::string>& names,
                          const JoinOptions& options);

  /// A join without keys that gives all columns of both sides; a semi or anti join, the left's.
  static JoinSpec On(const BySide<SchemaPtr>& inputs, JoinType type, ExprPtr condition);

  /// A semi join that keeps all rows, and adds a BOOLEAN that says whether each has a match.
  static JoinSpec Marking(const BySide<SchemaPtr>& inputs, ExprPtr condition);

  std::vector<int> KeyColumns(Side side) const;

  JoinType type;
  JoinStrategy strategy;
  BySide<SchemaPtr> inputs;
  std::vector<Key> keys;
  std::vector<Output> outputs;
  SchemaPtr schema;
  ExprPtr condition;   ///< What else a match needs, over the left's columns and then the right's.
  bool marks = false;  ///< The mark is the output that comes from neither side.
  std::optional<Side> hinted_side;  ///< The one that a hint asks to broadcast.
};

}  // namespace riffle
