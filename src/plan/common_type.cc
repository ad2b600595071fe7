#include "plan/common_type.h"

#include <algorithm>
#include <array>
#include <bit>

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

namespace riffle {
namespace {

using arrow::Type;

struct Digits {
  int whole;
  int fraction;
};

Digits DigitsOf(const arrow::DataType& type) {
  constexpr std::array kByWidth = {3, 5, 10, 20};
  if (arrow::is_integer(type.id())) {
    return {kByWidth[std::countr_zero<unsigned>(type.byte_width())], 0};
  }
  const auto& decimal = static_cast<const arrow::DecimalType&>(type);
  return {decimal.precision() - decimal.scale(), decimal.scale()};
}

TypePtr CommonNumber(const TypePtr& a, const TypePtr& b) {
  if (arrow::is_floating(a->id()) || arrow::is_floating(b->id())) return arrow::float64();
  if (arrow::is_integer(a->id()) && arrow::is_integer(b->id())) {
    const auto& [narrow, wide] =
        a->byte_width() < b->byte_width() ? std::tie(a, b) : std::tie(b, a);
    const bool wide_is_signed = arrow::is_signed_integer(wide->id());
    if (wide_is_signed == arrow::is_signed_integer(narrow->id())) return wide;
    if (wide_is_signed && narrow->byte_width() < wide->byte_width()) return wide;
    if (wide->byte_width() < 8) return arrow::int64();
  }
  const int fraction = std::max(DigitsOf(*a).fraction, DigitsOf(*b).fraction);
  const int precision = std::max(DigitsOf(*a).whole, DigitsOf(*b).whole) + fraction;
  if (precision > arrow::Decimal256Type::kMaxPrecision) return nullptr;
  return precision > arrow::Decimal128Type::kMaxPrecision ? arrow::decimal256(precision, fraction)
                                                          : arrow::decimal128(precision, fraction);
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

TypePtr CommonNested(const TypePtr& a, const TypePtr& b) {
  if (a->num_fields() != b->num_fields()) return nullptr;
  arrow::FieldVector children;
  for (int i = 0; i < a->num_fields(); ++i) {
    const TypePtr child = CommonType(a->field(i)->type(), b->field(i)->type());
    if (!child || (a->id() == Type::STRUCT && a->field(i)->name() != b->field(i)->name())) {
      return nullptr;
    }
    children.push_back(arrow::field(a->field(i)->name(), child));
  }
  return a->id() == Type::STRUCT ? arrow::struct_(children) : arrow::large_list(children[0]);
}

}  // namespace

TypePtr CommonType(const TypePtr& a, const TypePtr& b) {
  if (a->Equals(b) || b->id() == Type::NA) return a;
  if (a->id() == Type::NA) return b;
  if (a->id() == Type::EXTENSION) {
    return CommonType(static_cast<const arrow::ExtensionType&>(*a).storage_type(), b);
  }
  if (b->id() == Type::EXTENSION) return CommonType(b, a);
  const auto both = [&](bool (*is)(Type::type)) { return is(a->id()) && is(b->id()); };
  if (both([](Type::type id) { return arrow::is_numeric(id) || arrow::is_decimal(id); })) {
    return CommonNumber(a, b);
  }
  if (both(arrow::is_string)) return arrow::large_utf8();
  if (both([](Type::type id) {
        return arrow::is_base_binary_like(id) || id == Type::FIXED_SIZE_BINARY;
      })) {
    return arrow::large_binary();
  }
  if (both([](Type::type id) {
        return id == Type::TIMESTAMP || id == Type::DATE32 || id == Type::DATE64;
      })) {
    return CommonMoment(a, b);
  }
  if (both([](Type::type id) { return id == Type::TIME32 || id == Type::TIME64; })) {
    return Finer<arrow::TimeType>(a, b);
  }
  if (both([](Type::type id) { return id == Type::DURATION; })) {
    return Finer<arrow::DurationType>(a, b);
  }
  if (both(arrow::is_list) || both([](Type::type id) { return id == Type::STRUCT; })) {
    return CommonNested(a, b);
  }
  return nullptr;
}

}  // namespace riffle
