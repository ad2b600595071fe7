#include <cmath>

#include <arrow/type.h>

#include "columns/civil_time.h"
#include "expr/intervals.h"
#include "expr/operators/arithmetic.h"
#include "expr/row_wise.h"
#include "expr/types.h"

namespace riffle {
namespace {

using enum ArithmeticOperator;
using enum IntervalUnit;

bool IsInterval(const TypePtr& type) { return IsAnsiInterval(type) || IsCalendarInterval(type); }

Operation ShiftDate(int sign, const TypePtr& amount) {
  const Range<Int128> range = RangeOfType(*arrow::date32());
  if (IsCalendarInterval(amount)) {
    return {arrow::date32(), RowKernel([=](int32_t days, CalendarInterval by) {
              const int64_t result =
                  AddMonths(days, sign * int64_t{by.months}) + sign * int64_t{by.days};
              return by.nanos == 0 ? Within(range, result) : std::nullopt;
            })};
  }
  const int64_t per_day = IsInteger(amount) ? 1 : kMicrosPerDay;
  return {arrow::date32(),
          RowKernel([=, by_months = IsYearMonthInterval(amount)](int32_t days, Int128 by) {
            const auto count = static_cast<int64_t>(by);
            return Within(
                range, by_months ? AddMonths(days, sign * count) : days + sign * (count / per_day));
          })};
}

/// A date or a timestamp, plus or minus an amount.
Operation Shift(ArithmeticOperator op, Request& call) {
  const int sign = op == kAdd ? 1 : -1;
  if (IsDate(call.type(0)) && IsInteger(call.type(1))) call.Coerce(1, arrow::int32());
  const TypePtr amount = call.type(1);
  if (IsDate(call.type(0))) {
    if (!IsDayTimeInterval(amount) || UnitsOf(*amount).last == kDay) return ShiftDate(sign, amount);
    call.Coerce(0, TimestampType());
  }
  const TypePtr& type = call.type(0);
  if (IsDayTimeInterval(amount)) return {type, IntegerOperation(op, arrow::int64()).compute};
  if (IsYearMonthInterval(amount)) {
    return {type, RowKernel([sign](int64_t micros, int32_t months) {
              return MonthsLater(micros, sign * int64_t{months});
            })};
  }
  if (!IsCalendarInterval(amount)) return {};
  return {type, RowKernel([sign](int64_t micros, CalendarInterval by) {
            return MonthsLater(micros, sign * int64_t{by.months},
                               sign * (Int128{by.days} * kMicrosPerDay + by.nanos / 1000));
          })};
}

Operation Difference(Request& call) {
  const TypePtr type = call.Unify();
  if (IsTimestamp(type)) {
    return {IntervalType({kDay, kSecond}), IntegerOperation(kSubtract, arrow::int64()).compute};
  }
  return {IntervalType({kDay, kDay}),
          RowKernel([](int32_t a, int32_t b) { return MicrosOf(int64_t{a} - b); })};
}

Operation CombineIntervals(ArithmeticOperator op, Request& call) {
  const TypePtr type = call.Unify();
  if (IsAnsiInterval(type)) {
    const Operation whole =
        IntegerOperation(op, IsDayTimeInterval(type) ? arrow::int64() : arrow::int32());
    return {op == kQuotient ? whole.type : type, whole.compute};
  }
  if (op == kQuotient) return {};
  return {type,
          RowKernel([sign = Int128{op == kAdd ? 1 : -1}](CalendarInterval a, CalendarInterval b) {
            return Duration{a.months + sign * b.months, a.days + sign * b.days,
                            (a.nanos + sign * b.nanos) / 1000}
                .ToCalendar();
          })};
}

/// An interval times or over a number, rounded half up.
Operation Scale(ArithmeticOperator op, Request& call) {
  const TypePtr type = IsDayTimeInterval(call.type(0)) ? IntervalType({kDay, kSecond})
                                                       : IntervalType({kYear, kMonth});
  const Range<Int128> range = RangeOfType(*type);
  if (IsFloat(call.CoerceToNumber(1))) {
    call.Coerce(1, arrow::float64());
    return {type, RowKernel([=](Int128 value, double number) {
              const auto exact = static_cast<double>(value);
              const double result = std::round(op == kMultiply ? exact * number : exact / number);
              return std::abs(result) <= 0x1p63 ? Within(range, static_cast<Int128>(result))
                                                : std::nullopt;
            })};
  }
  return {type, RowKernel([=, scale = DigitsOf(*call.type(1)).scale](Int128 value, Int128 number) {
            return Within(range, op == kMultiply ? MultiplyShifted(value, number, scale)
                                                 : DivideShifted(value, number, scale));
          })};
}

}  // namespace

Operation TimeOperation(ArithmeticOperator op, Request& call) {
  const auto rank = [&](int i) {
    return IsMoment(call.type(i))                 ? 3
           : IsString(call.type(i)) && op == kAdd ? 2
                                                  : IsInterval(call.type(i));
  };
  if ((op == kAdd || op == kMultiply) && rank(0) < rank(1)) std::swap(call.args[0], call.args[1]);
  const TypePtr a = call.type(0);
  const TypePtr b = call.type(1);
  const auto is_open = [](const TypePtr& type) { return IsVoid(type) || IsString(type); };
  if (op == kMultiply || op == kDivide) {
    return IsAnsiInterval(a) && (IsNumber(b) || is_open(b)) ? Scale(op, call) : Operation{};
  }
  if (op > kQuotient) return {};
  if ((IsInterval(a) || IsVoid(a)) && (IsInterval(b) || IsVoid(b))) {
    return CombineIntervals(op, call);
  }
  if (op == kQuotient) return {};
  if (op == kSubtract && (IsMoment(a) || is_open(a)) && (IsMoment(b) || is_open(b))) {
    return Difference(call);
  }
  if (!IsMoment(a)) return {};
  if (IsVoid(b)) call.Coerce(1, IntervalType({kDay, kSecond}));
  return IsInterval(call.type(1)) || IsInteger(b) ? Shift(op, call) : Operation{};
}

}  // namespace riffle
