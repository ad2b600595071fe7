#pragma once

#include "expr/function.h"

namespace riffle {

enum class ArithmeticOperator {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kQuotient,
  kRemainder,
  kModulus
};

/// An operator's result for certain types. It is NULL on overflow and on division by zero.
struct Operation {
  TypePtr type;
  Compute compute;
  bool is_partial = true;
};

/// These take two arguments, and may cast and swap them. For integers and floats, both have the
/// same type. For decimals, both are decimals.
Operation IntegerOperation(ArithmeticOperator op, const TypePtr& type);
Operation FloatOperation(ArithmeticOperator op, const TypePtr& type);
Operation DecimalOperation(ArithmeticOperator op, Request& call);

/// One of the arguments is a date, a timestamp or an interval. No type if they do not suit `op`.
Operation TimeOperation(ArithmeticOperator op, Request& call);

}  // namespace riffle
