#pragma once

#include <functional>
#include <map>

#include "expr/aggregate_call.h"
#include "expr/call.h"

namespace riffle {

/// A function that a program or a plugin has given to a session.
struct UserFunction {
  FunctionSummary summary;

  /// Resolves a call of a scalar function. One that is not deterministic needs `row`, a value that
  /// differs from row to row and from call to call, so that no rule takes two calls for one.
  std::function<ExprPtr(Exprs args, const ExprPtr& row)> resolve;
  bool is_deterministic = true;

  std::shared_ptr<const AggregateFunction> aggregate;  ///< Instead of `resolve`.

  int version = 1;  ///< Counts the functions that have had its name.
};

/// By their lower-case names.
using UserFunctions = std::map<std::string, UserFunction>;

}  // namespace riffle
