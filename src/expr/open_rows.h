#pragma once

#include "expr/scope.h"

namespace riffle {

/// The rows of a scope that the terms of an AND or OR have not decided yet. While they are many
/// they are flags, which whole vectors of results update; then they are a list.
class OpenRows {
 public:
  /// A term decides a row by giving `decisive`, and if `null_decides` also by giving NULL.
  OpenRows(Scope& scope, bool decisive, bool null_decides)
      : scope_(scope), decisive_(decisive), null_decides_(null_decides), count_(scope.rows()) {}

  void Apply(const Expr& term);

  /// Call one of these at the end.
  PoolVector<uint32_t> TakeList();
  Column TakeTruth();

 private:
  void ApplyToFlags(const Column& truth);
  void ApplyToList(const Column& truth);
  void MakeList();

  Scope& scope_;
  uint8_t decisive_;
  bool null_decides_;
  int64_t count_;
  Buffer flags_;  // Absent while all rows are open, and once they are a list.
  std::optional<PoolVector<uint32_t>> list_;
  Buffer known_;  // 0 where a term was NULL; absent if none was.
};

}  // namespace riffle
