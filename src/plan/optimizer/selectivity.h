#pragma once

#include "plan/optimizer/estimator.h"

namespace riffle::optimizer {

/// A guess at the share of rows that satisfy all terms.
double ShareSatisfying(const Exprs& terms, const std::function<Spread(const Expr&)>& spread_of);

}  // namespace riffle::optimizer
