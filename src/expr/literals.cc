#include <charconv>
#include <cmath>

#include <arrow/type.h>
#include <arrow/util/string.h>

#include "base/error.h"
#include "columns/civil_time.h"
#include "expr/call.h"
#include "expr/intervals.h"
#include "expr/kernel.h"

namespace riffle {
namespace {

ExprPtr IntegerLiteral(std::string_view digits, const TypePtr& type) {
  const std::optional<Int128> value = Within(RangeOfType(*type), ParseDecimal(digits, 0));
  return value ? WholeLiteral(*value, type) : nullptr;
}

ExprPtr FloatLiteral(std::string_view digits, const TypePtr& type) {
  ExprPtr literal = Fold(CastTo(TextLiteral(digits), type));
  const Column& value = literal->value;
  return std::isinf(value.width == 4 ? *value.as<float>() : *value.as<double>()) ? nullptr
                                                                                 : literal;
}

/// With the fewest digits that keep all that are written.
ExprPtr DecimalLiteral(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find('e'));
  std::string_view power = text.substr(std::min(digits.size() + 1, text.size()));
  if (power.starts_with('+')) power.remove_prefix(1);
  int16_t exponent = 0;
  if (!power.empty() && std::from_chars(power.begin(), power.end(), exponent).ec != std::errc()) {
    return nullptr;
  }
  const size_t point = digits.find('.');
  const int64_t written = point == std::string_view::npos ? 0 : std::ssize(digits) - point - 1;
  const int64_t scale = std::max<int64_t>(written - exponent, 0);
  const std::optional<Int128> value =
      scale > kMostDigits ? std::nullopt : ParseDecimal(text, scale);
  if (!value) return nullptr;
  return WholeLiteral(*value, arrow::decimal128(std::max<int>(CountDigits(*value), scale), scale));
}

ExprPtr NumberIfInRange(std::string_view text) {
  const auto remove_suffix = [&](std::string_view suffix) {
    if (!text.ends_with(suffix)) return false;
    text.remove_suffix(suffix.size());
    return true;
  };
  if (remove_suffix("bd")) return DecimalLiteral(text);
  if (remove_suffix("y")) return IntegerLiteral(text, arrow::int8());
  if (remove_suffix("s")) return IntegerLiteral(text, arrow::int16());
  if (remove_suffix("l")) return IntegerLiteral(text, arrow::int64());
  if (remove_suffix("f")) return FloatLiteral(text, arrow::float32());
  if (remove_suffix("d") || text.contains('e')) {
    return FloatLiteral(text, arrow::float64());
  }
  if (!text.contains('.')) {
    for (const TypePtr& type : {arrow::int32(), arrow::int64()}) {
      if (ExprPtr literal = IntegerLiteral(text, type)) return literal;
    }
  }
  return DecimalLiteral(text);
}

ExprPtr LiteralOfAmounts(std::string_view text) {
  const std::optional<Duration> sum = ParseDuration(text);
  if (!sum) Fail("'{}' is not an interval, such as '1 day 2 hours'", Printable(text));
  const bool has_months = sum->units.first < IntervalUnit::kDay;
  if (has_months && sum->units.last >= IntervalUnit::kDay) {
    Fail("the interval '{}' mixes years or months with smaller units", Printable(text));
  }
  const TypePtr type = IntervalType(sum->units);
  const std::optional<Int128> value =
      Within(RangeOfType(*type), sum->months + sum->days * kMicrosPerDay + sum->micros);
  if (!value) Fail("the interval '{}' is too long", Printable(text));
  return WholeLiteral(*value, type);
}

}  // namespace

ExprPtr NumberLiteral(std::string_view spelling) {
  ExprPtr literal = NumberIfInRange(arrow::internal::AsciiToLower(spelling));
  if (!literal) Fail("the number {} is out of the range of its type", spelling);
  return literal;
}

ExprPtr IntervalLiteral(std::string_view text, const std::string& from_unit,
                        const std::string& to_unit) {
  if (from_unit.empty()) return LiteralOfAmounts(text);
  if (to_unit.empty()) return LiteralOfAmounts(fmt::format("{} {}", text, from_unit));
  const std::optional<IntervalUnit> first = IntervalUnitNamed(from_unit);
  const std::optional<IntervalUnit> last = IntervalUnitNamed(to_unit);
  if (!first || !last || first == last) Fail("there is no INTERVAL {} TO {}", from_unit, to_unit);
  return Fold(CastTo(TextLiteral(text), IntervalType({*first, *last})));
}

}  // namespace riffle
