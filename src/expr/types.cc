#include "expr/types.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "expr/decimal.h"

namespace riffle {
namespace {

using arrow::Type;

Type::type IdOf(const TypePtr& type) { return StorageOf(*type).id(); }

TypePtr SparkDecimal(const arrow::DataType& type) {
  const Digits digits = DigitsOf(type);
  const int scale = std::max(digits.scale, 0);
  const int precision = std::max(digits.whole(), 0) + scale;
  return precision > kMostDigits ? arrow::float64() : arrow::decimal128(precision, scale);
}

}  // namespace

const TypePtr& TimestampType() {
  static const TypePtr kType = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  return kType;
}

const TypePtr& TimestampNtzType() {
  static const TypePtr kType = arrow::timestamp(arrow::TimeUnit::MICRO);
  return kType;
}

TypePtr SparkType(const TypePtr& type) {
  switch (type->id()) {
    case Type::EXTENSION:
      return SparkType(static_cast<const arrow::ExtensionType&>(*type).storage_type());
    case Type::UINT8:
      return arrow::int16();
    case Type::UINT16:
      return arrow::int32();
    case Type::UINT32:
      return arrow::int64();
    case Type::UINT64:
      return SparkDecimal(*type);
    case Type::HALF_FLOAT:
      return arrow::float32();
    case Type::LARGE_STRING:
      return arrow::utf8();
    case Type::LARGE_BINARY:
    case Type::FIXED_SIZE_BINARY:
      return arrow::binary();
    case Type::DATE64:
      return arrow::date32();
    case Type::TIMESTAMP:
      return static_cast<const arrow::TimestampType&>(*type).timezone().empty() ? TimestampNtzType()
                                                                                : TimestampType();
    case Type::DURATION:
      return static_cast<const arrow::DurationType&>(*type).unit() == arrow::TimeUnit::MICRO
                 ? type
                 : arrow::duration(arrow::TimeUnit::MICRO);
    default:
      return IsDecimal(type) ? SparkDecimal(*type) : type;
  }
}

bool IsVoid(const TypePtr& type) { return IdOf(type) == Type::NA; }
bool IsInteger(const TypePtr& type) { return arrow::is_integer(IdOf(type)); }
bool IsFloat(const TypePtr& type) { return arrow::is_floating(IdOf(type)); }
bool IsDecimal(const TypePtr& type) { return arrow::is_decimal(IdOf(type)); }
bool IsNumber(const TypePtr& type) { return IsInteger(type) || IsFloat(type) || IsDecimal(type); }
bool IsString(const TypePtr& type) { return arrow::is_string(IdOf(type)); }

bool IsBinary(const TypePtr& type) {
  return arrow::is_binary(IdOf(type)) || IdOf(type) == Type::FIXED_SIZE_BINARY;
}

bool IsDate(const TypePtr& type) { return arrow::is_date(IdOf(type)); }
bool IsTimestamp(const TypePtr& type) { return IdOf(type) == Type::TIMESTAMP; }
bool IsDayTimeInterval(const TypePtr& type) { return IdOf(type) == Type::DURATION; }
bool IsYearMonthInterval(const TypePtr& type) { return IdOf(type) == Type::INTERVAL_MONTHS; }
bool IsCalendarInterval(const TypePtr& type) { return IdOf(type) == Type::INTERVAL_MONTH_DAY_NANO; }
bool IsArray(const TypePtr& type) { return arrow::is_list(IdOf(type)); }
bool IsNested(const TypePtr& type) { return arrow::is_nested(IdOf(type)); }

}  // namespace riffle
