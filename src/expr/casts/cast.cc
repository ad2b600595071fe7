#include <cmath>

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/string.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "columns/interval_type.h"
#include "expr/casts/conversion.h"
#include "expr/families.h"
#include "expr/row_wise.h"
#include "expr/types.h"

namespace riffle {
namespace {

using arrow::Type;

std::string NameInCast(const TypePtr& type) {
  if (IsCalendarInterval(type)) return "INTERVAL";
  return IsAnsiInterval(type) ? "INTERVAL " + NameOf(UnitsOf(*type)) : SqlName(*type);
}

/// As Spark's typeof gives it: "map<string,int>".
std::string SimpleName(const TypePtr& type) {
  if (!IsNested(type)) return arrow::internal::AsciiToLower(NameInCast(type));
  const bool is_map = type->id() == Type::MAP;
  std::vector<std::string> parts;
  for (const auto& field : (is_map ? *type->field(0)->type() : StorageOf(*type)).fields()) {
    parts.push_back((is_map || IsArray(type) ? "" : field->name() + ":") +
                    SimpleName(field->type()));
  }
  return fmt::format("{}<{}>",
                     is_map          ? "map"
                     : IsArray(type) ? "array"
                                     : "struct",
                     fmt::join(parts, ","));
}

bool IsSparks(const TypePtr& type) { return type->Equals(SparkType(type)); }

/// Whether NumberConversion takes it.
bool IsPlainNumber(const TypePtr& type) {
  return type->id() == Type::BOOL || (IsNumber(type) && IsSparks(type)) ||
         (IsDecimal(type) && type->id() != Type::DECIMAL256);
}

TypePtr StorageType(const TypePtr& extension) {
  return static_cast<const arrow::ExtensionType&>(*extension).storage_type();
}

/// Arrow converts the numbers and times that Spark lacks.
Conversion ByArrow(const TypePtr& from, const TypePtr& to) {
  return {[from, to](const Inputs& in) { return Cast(in.columns[0], from, to); }, false};
}

Conversion DirectConversion(const TypePtr& from, const TypePtr& to) {
  if (IsVoid(from)) {
    return {[to](const Inputs& in) { return Column::AllNull(TypeOf(*to), in.rows); }, false};
  }
  if (from->id() == Type::EXTENSION) {
    if (IsString(to)) return IsNested(from) ? Conversion{} : ConversionToText(from);
    return to->Equals(StorageType(from)) ? Unchanged() : Conversion{};
  }
  if (to->id() == Type::EXTENSION) {
    return from->Equals(StorageType(to)) ? Unchanged() : Conversion{};
  }
  if (IsString(to) || (IsBinary(from) && arrow::is_binary(to->id()))) return ConversionToText(from);
  if (IsString(from)) return IsSparks(to) || IsBinary(to) ? ConversionFromText(to) : Conversion{};
  if (IsPlainNumber(from) && IsPlainNumber(to)) return NumberConversion(from, to);
  if (IsNumber(from) && IsNumber(to)) {
    const bool is_step = to->Equals(SparkType(from)) || from->Equals(SparkType(to)) ||
                         (to->id() == Type::DECIMAL256 && !IsFloat(from));
    return is_step ? ByArrow(from, to) : Conversion{};
  }
  if (arrow::is_time(from->id()) && arrow::is_time(to->id())) return ByArrow(from, to);
  return TimeConversion(from, to);
}

/// The type to go through where there is no direct cast; null if that would not help.
TypePtr Waypoint(const TypePtr& from, const TypePtr& to) {
  if (from->id() == Type::EXTENSION) return StorageType(from);
  if (to->id() == Type::EXTENSION) return StorageType(to);
  if (from->id() == Type::DECIMAL256 && IsDecimal(to)) return arrow::utf8();
  if (!IsSparks(from)) return SparkType(from);
  if (!IsSparks(to)) return SparkType(to);
  return from->id() == Type::FLOAT || to->id() == Type::FLOAT ? arrow::float64() : nullptr;
}

/// Even under ANSI rules, Spark makes NaN and the infinities NULL as decimals.
ExprPtr FiniteOrNull(const ExprPtr& value) {
  return MakeCall("finite", value->type, {value}, {.compute = RowKernel([](double x) {
                                                     return std::isfinite(x) ? std::optional(x)
                                                                             : std::nullopt;
                                                   })});
}

ExprPtr CastIfPossible(ExprPtr value, const TypePtr& to, CastMode mode) {
  const TypePtr from = value->type;
  if (from->Equals(to) && (!IsAnsiInterval(to) || UnitsOf(*from) == UnitsOf(*to))) return value;
  if (arrow::is_nested(from->id())) return CastNested(value, to, mode);
  Conversion conversion = DirectConversion(from, to);
  if (!conversion.compute) {
    const TypePtr waypoint = Waypoint(from, to);
    if (!waypoint || waypoint->Equals(from)) return nullptr;
    const ExprPtr halfway = waypoint->Equals(to) && !IsAnsiInterval(to)
                                ? nullptr
                                : CastIfPossible(value, waypoint, mode);
    return halfway ? CastIfPossible(halfway, to, mode) : nullptr;
  }
  if (from->id() == Type::DOUBLE && IsDecimal(to)) value = FiniteOrNull(value);
  Kernel kernel{.compute = std::move(conversion.compute)};
  std::string detail = NameInCast(to);
  if (conversion.is_partial && mode == CastMode::kAnsi) {
    kernel.traits.null_is_error =
        Message(fmt::format("cannot cast {{0}} to {}{}; try_cast gives NULL instead", detail,
                            IsString(from) ? "" : ", which does not hold it"));
  } else if (conversion.is_partial) {
    detail += " or NULL";
  }
  // Equal types may spell intervals differently.
  if (IsAnsiInterval(from)) detail += " from " + NameInCast(from);
  return MakeCall("cast", to, {value}, std::move(kernel), detail);
}

}  // namespace

ExprPtr CastTo(const ExprPtr& value, const TypePtr& type, CastMode mode) {
  ExprPtr cast = CastIfPossible(value, type, mode);
  if (!cast) Fail("cannot cast {} to {}", NameInCast(value->type), NameInCast(type));
  return cast;
}

Family ConversionFamily() {
  Family family{"Conversion"};
  const std::vector<std::pair<std::string, TypePtr>> targets = {
      {"boolean", arrow::boolean()}, {"tinyint", arrow::int8()},
      {"smallint", arrow::int16()},  {"int", arrow::int32()},
      {"bigint", arrow::int64()},    {"float", arrow::float32()},
      {"double", arrow::float64()},  {"decimal", arrow::decimal128(10, 0)},
      {"string", arrow::utf8()},     {"binary", arrow::binary()},
      {"date", arrow::date32()},     {"timestamp", TimestampType()}};
  for (const auto& [name, type] : targets) {
    family.functions.push_back({name,
                                {1},
                                "value",
                                fmt::format("The value cast to {}.", SqlName(*type)),
                                [to = type](Request& call) { return CastTo(call.args[0], to); }});
  }
  family.functions.push_back(
      {"typeof", {1}, "value", "The name of the value's type.", [](Request& call) {
         return TextLiteral(SimpleName(call.type(0)));
       }});
  return family;
}

}  // namespace riffle
