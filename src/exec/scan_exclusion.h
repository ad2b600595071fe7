#pragma once

#include "expr/expression.h"
#include "io/scan.h"

namespace riffle {

/// A test of bounds that selects sections in which no row can make all the terms true. It has no
/// columns if bounds cannot tell.
RowTest ExclusionFor(const Exprs& terms);

}  // namespace riffle
