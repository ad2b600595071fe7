#pragma once

#include <optional>
#include <string_view>

#include "columns/column_type.h"

// Spark's interval types name their units, as in INTERVAL DAY TO HOUR, and Arrow's do not. These
// types are Arrow's in every way, and equal to them, but remember the units.

namespace riffle {

enum class IntervalUnit { kYear, kMonth, kDay, kHour, kMinute, kSecond };

struct IntervalUnits {
  bool operator==(const IntervalUnits&) const = default;

  IntervalUnit first;
  IntervalUnit last;
};

/// From "year" to "second", in lower case.
std::optional<IntervalUnit> IntervalUnitNamed(std::string_view name);

/// Fails on a pair, such as MONTH TO DAY, that no type has.
TypePtr IntervalType(IntervalUnits units);

/// A plain duration is DAY TO SECOND, and a plain month interval YEAR TO MONTH.
IntervalUnits UnitsOf(const arrow::DataType& interval);

/// Such as "DAY TO HOUR".
std::string NameOf(IntervalUnits units);

}  // namespace riffle
