#pragma once

#include "columns/column_type.h"

// WiderType (call.h) follows the same rules. All give null if there is no such type.

namespace riffle {

/// The type in which keys of two types compare. Text does not compare with numbers or dates.
TypePtr CommonType(const TypePtr& a, const TypePtr& b);

/// The type in which SQL compares two values. Unlike WiderType, it keeps every digit of decimals,
/// and does not mind what a struct's members are called.
TypePtr ComparisonType(const TypePtr& a, const TypePtr& b);

}  // namespace riffle
