#pragma once

#include "expr/expression.h"

// All are thread-safe, and read only the columns that the expressions name.

namespace riffle {

Column Evaluate(const Expr& expr, const Batch& batch);

/// A column for each expression. Parts that they share are computed once.
Batch Evaluate(const Exprs& exprs, const Batch& batch);

/// The rows for which the condition is true. Each term of an AND sees only the rows that are left.
PoolVector<uint32_t> RowsWhereTrue(const Expr& condition, const Batch& batch);

}  // namespace riffle
