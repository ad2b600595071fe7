#pragma once

#include "expr/function.h"

// The parts of the registry, which call.cc gathers. Each is defined in a file of its own.

namespace riffle {

Family ArithmeticFamily();
Family ComparisonFamily();
Family ConditionalFamily();
Family ConversionFamily();
Family MathFamily();
Family BitFamily();
Family StringFamily();
Family StringSearchFamily();
Family FormattingFamily();
Family PatternFamily();
Family EncodingFamily();
Family HashFamily();
Family UrlFamily();
Family DateFamily();
Family TimestampFamily();
Family DatetimeTextFamily();
Family IntervalFamily();
Family ContextFamily();

/// Arrays, maps, structs, lambdas, JSON, generators and windows. `concat` and `reverse` pass
/// arrays on to "array_concat" and "array_reverse".
std::vector<Family> NestedFamilies();

/// A cast from a nested type, to another or to STRING. Fails if there is no such cast.
ExprPtr CastNested(const ExprPtr& value, const TypePtr& type, CastMode mode);

std::vector<FunctionSummary> AggregateSummaries();

}  // namespace riffle
