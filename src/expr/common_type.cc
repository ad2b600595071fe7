#include "expr/common_type.h"

#include <algorithm>

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/string.h>

#include "columns/interval_type.h"
#include "expr/call.h"
#include "expr/decimal.h"
#include "expr/types.h"

namespace riffle {
namespace {

using arrow::Type;

enum class Use { kKeys, kComparison, kResult };

TypePtr Common(const TypePtr& a, const TypePtr& b, Use use);

TypePtr CommonNumber(const TypePtr& a, const TypePtr& b, Use use) {
  if (IsFloat(a) || IsFloat(b)) return arrow::float64();
  if (IsInteger(a) && IsInteger(b)) {
    const auto& [narrow, wide] =
        a->byte_width() < b->byte_width() ? std::tie(a, b) : std::tie(b, a);
    const bool wide_is_signed = arrow::is_signed_integer(wide->id());
    if (wide_is_signed == arrow::is_signed_integer(narrow->id())) return wide;
    if (wide_is_signed && narrow->byte_width() < wide->byte_width()) return wide;
    if (wide->byte_width() < 8) return arrow::int64();
  }
  const int scale = std::max(DigitsOf(*a).scale, DigitsOf(*b).scale);
  const int whole = std::max(DigitsOf(*a).whole(), DigitsOf(*b).whole());
  if (whole + scale <= kMostDigits) return arrow::decimal128(whole + scale, scale);
  if (use == Use::kResult &&
      std::max(DigitsOf(*a).precision, DigitsOf(*b).precision) <= kMostDigits) {
    return arrow::decimal128(kMostDigits, std::max(kMostDigits - whole, 0));
  }
  if (whole + scale > arrow::Decimal256Type::kMaxPrecision) return nullptr;
  return arrow::decimal256(whole + scale, scale);
}

TypePtr CommonMoment(const TypePtr& a, const TypePtr& b) {
  if (a->id() != Type::TIMESTAMP && b->id() != Type::TIMESTAMP) return arrow::date64();
  arrow::TimeUnit::type unit = arrow::TimeUnit::SECOND;
  std::string zone;
  for (const TypePtr& type : {b, a}) {
    if (type->id() != Type::TIMESTAMP) continue;
    const auto& timestamp = static_cast<const arrow::TimestampType&>(*type);
    unit = std::max(unit, timestamp.unit());
    if (!timestamp.timezone().empty()) zone = timestamp.timezone();
  }
  return arrow::timestamp(unit, zone);
}

template <class Timed>
TypePtr Finer(const TypePtr& a, const TypePtr& b) {
  return static_cast<const Timed&>(*a).unit() > static_cast<const Timed&>(*b).unit() ? a : b;
}

TypePtr CommonInterval(const TypePtr& a, const TypePtr& b) {
  if (!a->Equals(b)) return Finer<arrow::DurationType>(a, b);
  const IntervalUnits x = UnitsOf(*a);
  const IntervalUnits y = UnitsOf(*b);
  return x == y ? a : IntervalType({std::min(x.first, y.first), std::max(x.last, y.last)});
}

TypePtr CommonNested(const TypePtr& a, const TypePtr& b, Use use) {
  if (a->num_fields() != b->num_fields()) return nullptr;
  arrow::FieldVector children;
  for (int i = 0; i < a->num_fields(); ++i) {
    const std::string& name = a->field(i)->name();
    const std::string& other = b->field(i)->name();
    const bool names_agree =
        name == other || use == Use::kComparison ||
        (use == Use::kResult && arrow::internal::AsciiEqualsCaseInsensitive(name, other));
    const TypePtr child = Common(a->field(i)->type(), b->field(i)->type(), use);
    if (!child || (a->id() == Type::STRUCT && !names_agree)) return nullptr;
    children.push_back(arrow::field(name, child));
  }
  if (a->id() == Type::STRUCT) return arrow::struct_(children);
  return use == Use::kKeys ? arrow::large_list(children[0]) : arrow::list(children[0]);
}

TypePtr CommonMap(const arrow::MapType& a, const arrow::MapType& b, Use use) {
  const TypePtr key = Common(a.key_type(), b.key_type(), use);
  const TypePtr item = Common(a.item_type(), b.item_type(), use);
  return key && item ? arrow::map(key, item) : nullptr;
}

/// What text becomes beside a value of another type.
TypePtr BesideText(const TypePtr& other) {
  if (IsInteger(other)) return other->id() == Type::UINT64 ? SparkType(other) : arrow::int64();
  if (IsNumber(other)) return arrow::float64();
  if (IsBinary(other) || IsDate(other)) return SparkType(other);
  return IsTimestamp(other) || other->id() == Type::BOOL ? other : nullptr;
}

TypePtr Common(const TypePtr& a, const TypePtr& b, Use use) {
  if (a->id() == b->id() && a->id() != Type::EXTENSION && IsAnsiInterval(a)) {
    return CommonInterval(a, b);
  }
  if (a->Equals(b) || b->id() == Type::NA) return a;
  if (a->id() == Type::NA) return b;
  if (a->id() == Type::EXTENSION) {
    return Common(static_cast<const arrow::ExtensionType&>(*a).storage_type(), b, use);
  }
  if (b->id() == Type::EXTENSION) return Common(b, a, use);
  const auto both = [&](bool (*is)(const TypePtr&)) { return is(a) && is(b); };
  if (both(IsNumber)) return CommonNumber(a, b, use);
  if (both(IsString)) return arrow::large_utf8();
  if (use != Use::kKeys && (IsString(a) || IsString(b))) return BesideText(IsString(a) ? b : a);
  if (both([](const TypePtr& type) { return IsString(type) || IsBinary(type); })) {
    return arrow::large_binary();
  }
  if (both(IsMoment)) return CommonMoment(a, b);
  if (arrow::is_time(a->id()) && arrow::is_time(b->id())) return Finer<arrow::TimeType>(a, b);
  if (both(IsArray) || (a->id() == Type::STRUCT && b->id() == Type::STRUCT)) {
    return CommonNested(a, b, use);
  }
  if (use != Use::kKeys && a->id() == Type::MAP && b->id() == Type::MAP) {
    return CommonMap(static_cast<const arrow::MapType&>(*a), static_cast<const arrow::MapType&>(*b),
                     use);
  }
  return nullptr;
}

}  // namespace

TypePtr CommonType(const TypePtr& a, const TypePtr& b) { return Common(a, b, Use::kKeys); }

TypePtr ComparisonType(const TypePtr& a, const TypePtr& b) {
  return Common(a, b, Use::kComparison);
}

TypePtr WiderType(const TypePtr& a, const TypePtr& b) { return Common(a, b, Use::kResult); }

}  // namespace riffle
