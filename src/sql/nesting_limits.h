#pragma once

#include "sql/place.h"

// Past these a query is refused, so that no recursion over it can exhaust the stack or the time.

namespace riffle::sql {

constexpr int kDeepestNesting = 200;      ///< Parentheses, calls, subqueries, views, functions.
constexpr int kTallestExpression = 2000;  ///< Operators in a chain, other than AND and OR.
constexpr int kLargestExpression = 1'000'000;  ///< Terms, with functions written out.
constexpr int kTallestPlan = 1000;             ///< Steps that each read the one before.
constexpr int kMostSubqueries = 100'000;       ///< In a statement, with functions written out.
constexpr int kMostGroupingSets = 4096;

/// Counts one more level of recursion while it lives.
class Nesting {
 public:
  Nesting(int& depth, const Place& place, int limit = kDeepestNesting) : depth_(depth) {
    if (depth >= limit) FailAt(place, "the query is nested more than {} levels deep", limit);
    ++depth;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  int& depth_;
};

}  // namespace riffle::sql
