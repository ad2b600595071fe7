#pragma once

#include "expr/expression.h"

namespace riffle::optimizer {

/// Folds constants and logic, and moves NOT inwards. A constant that fails is left for the rows
/// that reach it.
ExprPtr Simplify(const ExprPtr& expr);

/// The simplified terms of a condition, for which NULL is as good as false. None if it is true.
Exprs TermsOf(const ExprPtr& condition);

}  // namespace riffle::optimizer
