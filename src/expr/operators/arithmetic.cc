#include "expr/operators/arithmetic.h"

#include <cmath>

#include <arrow/type.h>

#include "base/error.h"
#include "expr/families.h"
#include "expr/intervals.h"
#include "expr/row_wise.h"
#include "expr/types.h"

namespace riffle {
namespace {

using enum ArithmeticOperator;

constexpr std::array<std::string_view, 7> kSymbols = {"+", "-", "*", "/", "div", "%", "pmod"};
constexpr std::array<std::string_view, 7> kTryForms = {
    "try_add", "try_subtract", "try_multiply", "try_divide", "", "try_mod", ""};

/// Beside a decimal, an integer literal counts with only the digits that it has.
ExprPtr AsDecimal(const ExprPtr& value) {
  if (IsDecimal(value->type)) return value;
  const bool is_literal =
      value->kind == Expr::kLiteral && !value->value.IsNull(0) && value->value.width > 1;
  const int precision =
      is_literal ? CountDigits(IntegerAt(value->value, 0)) : DigitsOf(*value->type).precision;
  return CastTo(value, arrow::decimal128(precision, 0));
}

Operation NumberOperation(ArithmeticOperator op, Request& call) {
  const TypePtr common = WiderType(call.type(0), call.type(1));
  if (!common || !(IsNumber(common) || IsVoid(common))) return {};
  const bool divides_null = op == kDivide && (IsVoid(call.type(0)) || IsVoid(call.type(1)));
  if (IsDecimal(common) && !divides_null) {
    for (ExprPtr& arg : call.args) arg = AsDecimal(IsVoid(arg->type) ? CastTo(arg, common) : arg);
    return DecimalOperation(op, call);
  }
  if (op == kQuotient && IsFloat(common)) return {};
  const TypePtr type = op == kDivide     ? arrow::float64()
                       : !IsVoid(common) ? common
                       : op == kQuotient ? arrow::int64()
                                         : arrow::float64();
  for (ExprPtr& arg : call.args) {
    arg = CastTo(IsString(arg->type) ? CastTo(arg, common) : arg, type);
  }
  return IsFloat(type) ? FloatOperation(op, type) : IntegerOperation(op, type);
}

Explain ExplainFailure(ArithmeticOperator op, const TypePtr& type) {
  return [op, type](const std::vector<std::string>& values) {
    const std::string_view try_form = kTryForms[static_cast<int>(op)];
    const bool is_by_zero =
        op >= kDivide && values[1].find_first_of("123456789") == std::string::npos;
    return fmt::format("{} in {} {} {}{}",
                       is_by_zero ? "division by zero" : "overflow of " + SqlName(*type), values[0],
                       kSymbols[static_cast<int>(op)], values[1],
                       try_form.empty() ? "" : fmt::format("; {} gives NULL instead", try_form));
  };
}

ExprPtr ResolveOperator(ArithmeticOperator op, CastMode mode, Request& call) {
  const std::string given =
      fmt::format("{} and {}", SqlName(*call.type(0)), SqlName(*call.type(1)));
  for (ExprPtr& arg : call.args) arg = CastTo(arg, SparkType(arg->type));
  const auto either = [&](bool (*is)(const TypePtr&)) {
    return is(call.type(0)) || is(call.type(1));
  };
  if (op <= kSubtract && either(IsString) &&
      (either(IsDayTimeInterval) || either(IsCalendarInterval))) {
    ExprPtr& text = call.args[IsString(call.type(0)) ? 0 : 1];
    text = CastTo(text, TimestampType(), mode);
    return CastTo(ResolveOperator(op, mode, call), arrow::utf8());
  }
  const bool has_time = either(IsMoment) || either(IsAnsiInterval) || either(IsCalendarInterval);
  Operation operation = has_time ? TimeOperation(op, call) : NumberOperation(op, call);
  if (!operation.type) Fail("{} does not apply to {}", call.name, given);
  KernelTraits traits;
  if (operation.is_partial && mode == CastMode::kAnsi) {
    traits.null_is_error = ExplainFailure(op, operation.type);
  }
  return call.Finish(operation.type, std::move(operation.compute), traits);
}

Resolver Binary(ArithmeticOperator op, CastMode mode = CastMode::kAnsi) {
  return [=](Request& call) { return ResolveOperator(op, mode, call); };
}

const TypePtr& CoerceToSigned(Request& call) {
  if (!IsAnsiInterval(call.type(0))) return call.CoerceToNumber(0);
  call.Coerce(0, SparkType(call.type(0)));
  return call.type(0);
}

/// Turns the sign of all values, or only of negative ones.
Resolver SignChange(bool is_for_all) {
  return [is_for_all](Request& call) {
    const TypePtr type = CoerceToSigned(call);
    if (IsFloat(type)) {
      const auto kernel = [is_for_all]<class T>(T) {
        return RowKernel([is_for_all](T x) { return is_for_all ? -x : std::abs(x); });
      };
      return call.Finish(type, type->byte_width() == 4 ? kernel(0.0F) : kernel(0.0));
    }
    KernelTraits traits;
    if (!IsDecimal(type)) {
      traits.null_is_error =
          Message(fmt::format("overflow of {} in {}({{0}})", SqlName(*type), call.name));
    }
    return call.Finish(type, RowKernel([is_for_all, range = RangeOfType(*type)](Int128 x) {
                         return Within(range, is_for_all || x < 0 ? -x : x);
                       }),
                       traits);
  };
}

}  // namespace

Family ArithmeticFamily() {
  using enum CastMode;
  // clang-format off
  return {"Arithmetic", {
    {"+", {2}, "a, b", "", Binary(kAdd)},
    {"-", {2}, "a, b", "", Binary(kSubtract)},
    {"*", {2}, "a, b", "", Binary(kMultiply)},
    {"/", {2}, "a, b", "", Binary(kDivide)},
    {"div", {2}, "a, b", "", Binary(kQuotient)},
    {"% mod", {2}, "a, b", "The remainder of `a / b`, with the sign of `a`.", Binary(kRemainder)},
    {"pmod", {2}, "a, b", "The remainder of `a / b`, not negative if `b` is positive.",
     Binary(kModulus)},
    {"try_add", {2}, "a, b", "`a + b`, or NULL on overflow.", Binary(kAdd, kTry)},
    {"try_subtract", {2}, "a, b", "`a - b`, or NULL on overflow.", Binary(kSubtract, kTry)},
    {"try_multiply", {2}, "a, b", "`a * b`, or NULL on overflow.", Binary(kMultiply, kTry)},
    {"try_divide", {2}, "a, b", "`a / b`, or NULL on overflow or if `b` is 0.",
     Binary(kDivide, kTry)},
    {"try_mod", {2}, "a, b", "`a % b`, or NULL if `b` is 0.", Binary(kRemainder, kTry)},
    {"negative", {1}, "x", "`-x`.", SignChange(true)},
    {"abs", {1}, "x", "The magnitude of a number or an interval.", SignChange(false)},
    {"positive", {1}, "x", "`+x`.",
     [](Request& call) {
       CoerceToSigned(call);
       return call.args[0];
     }},
  }};
  // clang-format on
}

}  // namespace riffle
