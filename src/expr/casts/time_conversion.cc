#include <cmath>

#include <arrow/type.h>

#include "columns/civil_time.h"
#include "expr/casts/conversion.h"
#include "expr/casts/ticks.h"
#include "expr/intervals.h"
#include "expr/row_wise.h"
#include "expr/types.h"

namespace riffle {
namespace {

/// Between units of time, rounding down.
Conversion TickConversion(const TypePtr& from, const TypePtr& to) {
  const int64_t given = NanosPerTick(*from);
  const int64_t wanted = NanosPerTick(*to);
  if (given == wanted) return Unchanged();
  if (given == 1000 && to->id() == arrow::Type::DATE32) {  // A constant divisor is much quicker.
    return {RowKernel([](int64_t micros) -> int32_t { return FloorDiv(micros, kMicrosPerDay); }),
            false};
  }
  const Range<Int128> range = RangeOfType(*to);
  const auto convert = [range, is_finer = given > wanted,
                        ratio = std::max(given / wanted, wanted / given)](Int128 ticks) {
    return Within(range, is_finer ? ticks * ratio : FloorDiv(static_cast<int64_t>(ticks), ratio));
  };
  return {RowKernel(convert), !convert(RangeOfType(*from).min) || !convert(RangeOfType(*from).max)};
}

/// From a count of `length` months or microseconds, to a whole number of `step`.
Compute FromCount(const TypePtr& from, const TypePtr& to, int64_t length, int64_t step,
                  Rounding rounding) {
  return RowKernel([=, scale = DigitsOf(*from).scale, range = RangeOfType(*to)](Int128 count) {
    // Digits past the 18th of a fraction cannot matter.
    const int kept = std::min(scale, 18);
    Int128 total = 0;
    if (__builtin_mul_overflow(*ShiftDigits(count, kept - scale, Rounding::kTowardZero),
                               Int128{length}, &total)) {
      return std::optional<Int128>();
    }
    const std::optional<Int128> value = Within(range, ShiftDigits(total, -kept, rounding));
    return value ? *value - *value % step : value;
  });
}

Compute ToCount(const TypePtr& to, int64_t length, Rounding to_integer) {
  const Rounding rounding = IsDecimal(to) ? Rounding::kHalfUp : to_integer;
  return RowKernel([=, scale = DigitsOf(*to).scale, range = RangeOfType(*to)](Int128 value) {
    return Within(range, DivideShifted(value, length, scale, rounding));
  });
}

Conversion TimestampToNumber(const TypePtr& to) {
  if (!IsFloat(to)) return {ToCount(to, kMicrosPerSecond, Rounding::kFloor)};
  if (to->id() != arrow::Type::DOUBLE) return {};
  return {RowKernel([](int64_t micros) { return static_cast<double>(micros) / 1e6; }), false};
}

Conversion NumberToTimestamp(const TypePtr& from) {
  if (!IsFloat(from)) {
    return {FromCount(from, TimestampType(), kMicrosPerSecond, 1, Rounding::kTowardZero)};
  }
  if (from->id() != arrow::Type::DOUBLE) return {};
  return {RowKernel([](double seconds) {
    const double micros = seconds * 1e6;
    return std::abs(micros) < 0x1p63 ? std::optional(static_cast<int64_t>(micros)) : std::nullopt;
  })};
}

/// The least amount that an interval type holds.
int64_t StepOf(const TypePtr& interval) {
  const IntervalUnit last = UnitsOf(*interval).last;
  return last == IntervalUnit::kSecond ? 1 : LengthOf(last);
}

}  // namespace

Conversion TimeConversion(const TypePtr& from, const TypePtr& to) {
  if (IsAnsiInterval(from) && from->Equals(to)) {
    return {RowKernel([step = StepOf(to)](Int128 value) { return value - value % step; }), false};
  }
  if ((IsMoment(from) && IsMoment(to)) || (IsDayTimeInterval(from) && IsDayTimeInterval(to))) {
    // A coarser unit than the microsecond is reached by way of it.
    const bool is_direct = !IsDayTimeInterval(to) || StepOf(to) == 1;
    return is_direct ? TickConversion(from, to) : Conversion{};
  }
  if (!from->Equals(SparkType(from)) || !to->Equals(SparkType(to))) return {};
  if (from->Equals(TimestampType()) && IsNumber(to)) return TimestampToNumber(to);
  if (IsNumber(from) && to->Equals(TimestampType())) return NumberToTimestamp(from);
  if (IsAnsiInterval(from) && (IsInteger(to) || IsDecimal(to))) {
    return {ToCount(to, LengthOf(UnitsOf(*from).last), Rounding::kTowardZero)};
  }
  if ((IsInteger(from) || IsDecimal(from)) && IsAnsiInterval(to)) {
    return {FromCount(from, to, LengthOf(UnitsOf(*to).last), StepOf(to), Rounding::kHalfUp)};
  }
  return {};
}

}  // namespace riffle
