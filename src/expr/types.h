#pragma once

#include "columns/column_type.h"

namespace riffle {

const TypePtr& TimestampType();
const TypePtr& TimestampNtzType();

/// The type of Spark's that holds the values of one that it lacks: BIGINT for uint32, STRING for
/// large_utf8, microseconds for nanoseconds. Any other, and any nested one, is itself.
TypePtr SparkType(const TypePtr& type);

// These hold for every Arrow type of the kind, and look through extension types.
bool IsVoid(const TypePtr& type);
bool IsInteger(const TypePtr& type);
bool IsFloat(const TypePtr& type);
bool IsDecimal(const TypePtr& type);
bool IsNumber(const TypePtr& type);
bool IsString(const TypePtr& type);
bool IsBinary(const TypePtr& type);
bool IsDate(const TypePtr& type);
bool IsTimestamp(const TypePtr& type);
bool IsDayTimeInterval(const TypePtr& type);
bool IsYearMonthInterval(const TypePtr& type);
bool IsCalendarInterval(const TypePtr& type);
bool IsArray(const TypePtr& type);
bool IsNested(const TypePtr& type);

inline bool IsMoment(const TypePtr& type) { return IsDate(type) || IsTimestamp(type); }

/// Of the two kinds that have an order.
inline bool IsAnsiInterval(const TypePtr& type) {
  return IsDayTimeInterval(type) || IsYearMonthInterval(type);
}

}  // namespace riffle
