#include <cmath>
#include <numbers>

#include <arrow/type.h>

#include "base/error.h"
#include "expr/families.h"
#include "expr/row_wise.h"
#include "expr/types.h"

namespace riffle {
namespace {

Resolver Real(double (*function)(double)) { return RowWise(function); }
Resolver Real2(double (*function)(double, double)) { return RowWise(function); }

/// NULL at and below `pole`.
Resolver Logarithm(double (*function)(double), double pole = 0) {
  return RowWise([=](double x) { return x <= pole ? std::nullopt : std::optional(function(x)); });
}

ExprPtr ResolveLog(Request& call) {
  if (call.args.size() == 1) return Call("ln", call.args);
  return RowWise([](double base, double x) {
    return base <= 0 || x <= 0 ? std::nullopt : std::optional(std::log(x) / std::log(base));
  })(call);
}

/// In Java, 1 to the power of NaN or infinity is NaN.
double Power(double x, double y) {
  return std::abs(x) == 1 && !std::isfinite(y) ? NAN : std::pow(x, y);
}

/// As Spark does it: by the number's shortest decimal digits.
double RoundFloat(double x, int places, Rounding rounding) {
  if (places >= 0 && places <= 22) {
    const auto factor = static_cast<double>(PowerOfTen(places));
    const double scaled = x * factor;
    const double nearest = std::nearbyint(scaled);
    const bool is_far_from_tie = std::abs(scaled) < 1e12 && std::abs(scaled - nearest) < 0.499;
    if (is_far_from_tie) return nearest / factor + 0.0;
  }
  const std::optional<Int128> digits = DoubleToDecimal(x, places, rounding);
  return digits ? DecimalToDouble(*digits, places) : x;
}

ExprPtr RoundExact(const Request& call, const TypePtr& result, int places, Rounding rounding) {
  const int scale = DigitsOf(*call.type(0)).scale;
  const int kept = std::min(places, scale);
  KernelTraits traits;
  if (places < 0) {
    traits.null_is_error = Message(
        fmt::format("overflow of {} in {}({{0}}, {})", SqlName(*result), call.name, places));
  }
  return call.Finish(result, RowKernel([=, range = RangeOfType(*result)](Int128 x) {
                       return Within(range, ShiftDigits(*ShiftDigits(x, kept - scale, rounding),
                                                        std::max(-kept, 0)));
                     }),
                     traits);
}

ExprPtr RoundToPlaces(Request& call, Rounding rounding) {
  constexpr int kFarthest = 400;  // No double has a digit past this place.
  const TypePtr type = call.CoerceToNumber(0);
  const int places =
      std::clamp(call.args.size() > 1 ? call.ConstantInt(1).value_or(0) : 0, -kFarthest, kFarthest);
  if (IsFloat(type)) {
    const auto kernel = [=]<class T>(T) {
      return RowKernel([=](T x) { return static_cast<T>(RoundFloat(x, places, rounding)); });
    };
    return call.Finish(type, type->byte_width() == 4 ? kernel(0.0F) : kernel(0.0));
  }
  if (IsInteger(type)) return RoundExact(call, type, places, rounding);
  const Digits digits = DigitsOf(*type);
  const int scale = std::clamp(places, 0, digits.scale);
  return RoundExact(call, BoundedDecimal(std::max(digits.whole(), -places) + 1 + scale, scale),
                    places, rounding);
}

Resolver Rounder(Rounding rounding) {
  return [rounding](Request& call) { return RoundToPlaces(call, rounding); };
}

Resolver FloorOrCeiling(Rounding rounding) {
  return [rounding](Request& call) {
    if (call.args.size() == 2 && !IsNumber(call.type(0))) call.Coerce(0, arrow::decimal128(38, 18));
    const TypePtr type = call.CoerceToNumber(0);
    if (call.args.size() == 2) {
      const Digits digits = !IsFloat(type)            ? DigitsOf(*type)
                            : type->byte_width() == 4 ? Digits{14, 7}
                                                      : Digits{30, 15};
      call.Coerce(0, arrow::decimal128(digits.precision, digits.scale));
      return RoundToPlaces(call, rounding);
    }
    if (IsInteger(type)) return CastTo(call.args[0], arrow::int64());
    if (IsDecimal(type)) {
      return DigitsOf(*type).scale == 0 ? call.args[0] : RoundToPlaces(call, rounding);
    }
    return RowWise([rounding](double x) -> int64_t {
      const double whole = rounding == Rounding::kFloor ? std::floor(x) : std::ceil(x);
      if (std::abs(whole) < 0x1p63) return static_cast<int64_t>(whole);
      return std::isnan(x) ? 0 : x < 0 ? INT64_MIN : INT64_MAX;
    })(call);
  };
}

std::optional<int64_t> WidthBucket(double x, double from, double to, int64_t count) {
  if (count <= 0 || count == INT64_MAX || std::isnan(x) || from == to || !std::isfinite(from) ||
      !std::isfinite(to)) {
    return std::nullopt;
  }
  if (from < to ? x < from : x > from) return 0;
  if (from < to ? x >= to : x <= to) return count + 1;
  return static_cast<int64_t>(static_cast<double>(count) * (x - from) / (to - from)) + 1;
}

std::optional<int64_t> Factorial(int32_t n) {
  if (n < 0 || n > 20) return std::nullopt;
  int64_t product = 1;
  for (int i = 2; i <= n; ++i) product *= i;
  return product;
}

}  // namespace

Family MathFamily() {
  using std::numbers::pi;
  // clang-format off
  return {"Math", {
    {"round", {1, 2}, "x [, places]", "`x` rounded, with halves away from 0.",
     Rounder(Rounding::kHalfUp)},
    {"bround", {1, 2}, "x [, places]", "`x` rounded, with halves to the even digit.",
     Rounder(Rounding::kHalfEven)},
    {"floor", {1, 2}, "x [, places]", "`x` rounded down.", FloorOrCeiling(Rounding::kFloor)},
    {"ceil ceiling", {1, 2}, "x [, places]", "`x` rounded up.", FloorOrCeiling(Rounding::kCeiling)},
    {"rint", {1}, "x", "The nearest whole DOUBLE, with halves to the even one.",
     Real(std::nearbyint)},
    {"signum sign", {1}, "x", "-1.0, 0.0 or 1.0.",
     Real([](double x) { return x > 0 ? 1 : x < 0 ? -1 : x; })},
    {"sqrt", {1}, "x", "The square root.", Real(std::sqrt)},
    {"cbrt", {1}, "x", "The cube root.", Real(std::cbrt)},
    {"power pow", {2}, "x, y", "`x` to the power of `y`.", Real2(Power)},
    {"hypot", {2}, "x, y", "`sqrt(x * x + y * y)`.", Real2(std::hypot)},
    {"exp", {1}, "x", "e to the power of `x`.", Real(std::exp)},
    {"expm1", {1}, "x", "`exp(x) - 1`.", Real(std::expm1)},
    {"ln", {1}, "x", "The natural logarithm; NULL unless `x` is positive.", Logarithm(std::log)},
    {"log", {1, 2}, "[base,] x", "The logarithm, by default the natural one.", ResolveLog},
    {"log10", {1}, "x", "The logarithm to the base 10.", Logarithm(std::log10)},
    {"log2", {1}, "x", "The logarithm to the base 2.",
     Logarithm([](double x) { return std::log(x) / std::numbers::ln2; })},
    {"log1p", {1}, "x", "`ln(1 + x)`.", Logarithm(std::log1p, -1)},
    {"sin", {1}, "x", "The sine.", Real(std::sin)},
    {"cos", {1}, "x", "The cosine.", Real(std::cos)},
    {"tan", {1}, "x", "The tangent.", Real(std::tan)},
    {"cot", {1}, "x", "The cotangent.", Real([](double x) { return 1 / std::tan(x); })},
    {"asin", {1}, "x", "The inverse sine.", Real(std::asin)},
    {"acos", {1}, "x", "The inverse cosine.", Real(std::acos)},
    {"atan", {1}, "x", "The inverse tangent.", Real(std::atan)},
    {"atan2", {2}, "y, x", "The angle of the point (x, y).",
     Real2([](double y, double x) { return std::atan2(y + 0.0, x + 0.0); })},
    {"sinh", {1}, "x", "The hyperbolic sine.", Real(std::sinh)},
    {"cosh", {1}, "x", "The hyperbolic cosine.", Real(std::cosh)},
    {"tanh", {1}, "x", "The hyperbolic tangent.", Real(std::tanh)},
    {"asinh", {1}, "x", "The inverse hyperbolic sine.", Real(std::asinh)},
    {"acosh", {1}, "x", "The inverse hyperbolic cosine.", Real(std::acosh)},
    {"atanh", {1}, "x", "The inverse hyperbolic tangent.", Real(std::atanh)},
    {"degrees", {1}, "radians", "The angle in degrees.",
     Real([](double x) { return x * (180 / pi); })},
    {"radians", {1}, "degrees", "The angle in radians.",
     Real([](double x) { return x * (pi / 180); })},
    {"pi", {0}, "", "3.14159...", RowWise([] { return pi; })},
    {"e", {0}, "", "2.71828...", RowWise([] { return std::numbers::e; })},
    {"factorial", {1}, "n", "`n!`; NULL outside 0 to 20.", RowWise(Factorial)},
    {"width_bucket", {4}, "x, from, to, count",
     "Which of `count` equal buckets holds `x`, from 1; 0 before them, and `count + 1` after.",
     RowWise(WidthBucket)},
  }};
  // clang-format on
}

}  // namespace riffle
