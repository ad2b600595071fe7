#pragma once

#include "expr/expression.h"

namespace riffle {

class AggregateFunction;

/// A use of an aggregate function. Its expressions may be rewritten, keeping their types.
struct AggregateCall {
  struct Order {
    ExprPtr key;
    bool descending = false;
    bool nulls_first = true;
  };

  std::string name;
  Exprs args;  ///< None for count(*).
  bool distinct = false;
  bool ignore_nulls = false;
  ExprPtr filter;  ///< May be null.
  std::vector<Order> within_group;

  // Set by ResolveAggregate, which keeps a user's `function` that is already there.
  TypePtr type;
  std::shared_ptr<const AggregateFunction> function;
};

bool IsAggregateFunction(const std::string& name);

/// Checks the call and casts its arguments.
AggregateCall ResolveAggregate(AggregateCall call);

/// What a resolved call gives for no rows, as a literal.
ExprPtr ResultForNoRows(const AggregateCall& call);

}  // namespace riffle
