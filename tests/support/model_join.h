#pragma once

#include <functional>

#include "plan/join_spec.h"
#include "support/model_table.h"

namespace riffle::test {

/// A join of two model tables, with its condition also as plain code.
struct ModelJoin {
  /// Any keys, condition and outputs that suit the type.
  static ModelJoin Random(test::Random& random, JoinType type, bool marks);

  std::vector<Row> ByNestedLoop(const BySide<std::vector<Row>>& tables) const;

  JoinSpec spec;
  std::vector<std::function<bool(const Row& left, const Row& right)>> terms;
};

}  // namespace riffle::test
