#pragma once

#include "columns/column_type.h"

namespace riffle {

/// The type in which values of two types compare, by Spark's rules; null if there is none.
/// Text does not compare with numbers or dates.
TypePtr CommonType(const TypePtr& a, const TypePtr& b);

}  // namespace riffle
