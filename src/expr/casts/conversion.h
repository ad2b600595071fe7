#pragma once

#include "expr/call.h"
#include "expr/kernel.h"

namespace riffle {

/// How values of one type become another's. It gives NULL for those that cannot.
struct Conversion {
  Compute compute;  ///< Empty if there is no such cast.
  bool is_partial = true;
};

/// For types that are held alike.
Conversion Unchanged();

/// Between any two of booleans, signed integers, floats and decimals of up to 38 digits.
Conversion NumberConversion(const TypePtr& from, const TypePtr& to);

Conversion ConversionFromText(const TypePtr& to);
Conversion ConversionToText(const TypePtr& from);

/// To or from dates, timestamps and intervals.
Conversion TimeConversion(const TypePtr& from, const TypePtr& to);

}  // namespace riffle
