#include <arrow/type.h>

#include "base/error.h"
#include "columns/civil_time.h"
#include "expr/decimal.h"
#include "expr/intervals.h"
#include "expr/nested/nested_families.h"
#include "expr/nested/packed_kernel.h"
#include "expr/types.h"

namespace riffle {
namespace {

/// Also fails if the step leads away from the last value.
int64_t CountSteps(Int128 first, Int128 last, Int128 step, int width) {
  if (first == last) return 1;
  if (step == 0 || (step > 0) != (first < last)) {
    Fail("the step of a sequence must lead from its first value to its last");
  }
  const Int128 count = 1 + (last - first) / step;
  CheckArrayLength(count, 1 + width);
  return static_cast<int64_t>(count);
}

void WriteNumbers(const PackedRow& row, int width, ByteWriter& out) {
  const int64_t first = row.Integer(0);
  const int64_t last = row.Integer(1);
  const int64_t step = row.size() == 3 ? row.Integer(2) : (first <= last ? 1 : -1);
  const int64_t count = CountSteps(first, last, step, width);
  out.Reserve(count * (1 + width) + 2);
  out.Append(packed::kPresent);
  for (int64_t i = 0; i < count; ++i) {
    PutInteger(static_cast<int64_t>(first + Int128{i} * step), width, out);
  }
  out.Append(packed::kEnd);
}

struct Step {
  int64_t months = 0;
  Int128 micros = 0;
};

Step StepOf(const PackedRow& row, const TypePtr& type) {
  if (!type) return {.micros = row.Integer(0) <= row.Integer(1) ? kMicrosPerDay : -kMicrosPerDay};
  if (IsYearMonthInterval(type)) return {.months = row.Integer(2)};
  if (IsDayTimeInterval(type)) return {.micros = row.Integer(2)};
  CalendarInterval interval{};
  packed::Reorder<false>(TypeOf(*type), row[2].data() + 1, reinterpret_cast<char*>(&interval));
  return {interval.months, Int128{interval.days} * kMicrosPerDay + interval.nanos / 1000};
}

/// Each value is counted from the first, so that a short month does not shift those after it.
void WriteMoments(const PackedRow& row, bool of_dates, Step step, ByteWriter& out) {
  constexpr Int128 kShortestMonth = Int128{28} * kMicrosPerDay;
  const int64_t unit = of_dates ? kMicrosPerDay : 1;
  const int width = of_dates ? sizeof(int32_t) : sizeof(int64_t);
  const Int128 first = Int128{row.Integer(0)} * unit;
  const Int128 last = Int128{row.Integer(1)} * unit;
  if (of_dates && step.months == 0 && step.micros / kMicrosPerDay == 0) {
    Fail("the step of a sequence of dates must be at least a day");
  }
  const int64_t most = CountSteps(first, last, step.months * kShortestMonth + step.micros, width);
  const int64_t first_day = of_dates ? row.Integer(0) : FloorDiv(row.Integer(0), kMicrosPerDay);
  out.Append(packed::kPresent);
  for (int64_t i = 0; i < most; ++i) {
    const int64_t days = step.months == 0 ? 0 : AddMonths(first_day, i * step.months) - first_day;
    const Int128 moment = first + Int128{days} * kMicrosPerDay + i * step.micros;
    if (first <= last ? moment > last : moment < last) break;
    PutInteger(static_cast<int64_t>(DivideRounded(moment, unit, Rounding::kFloor)), width, out);
  }
  out.Append(packed::kEnd);
}

}  // namespace

ExprPtr ResolveSequence(Request& call) {
  for (ExprPtr& arg : call.args) arg = CastTo(arg, SparkType(arg->type));
  const TypePtr bounds = call.Unify({0, 1});
  WritePacked write;
  if (IsMoment(bounds)) {
    const TypePtr step = call.args.size() == 3 ? call.type(2) : nullptr;
    if (step && !IsAnsiInterval(step) && !IsCalendarInterval(step) && !IsVoid(step)) {
      call.Reject(2, "an interval");
    }
    write = [of_dates = IsDate(bounds), step](const PackedRow& row, ByteWriter& out) {
      WriteMoments(row, of_dates, StepOf(row, step), out);
    };
  } else {
    if (!IsInteger(call.Unify())) call.Reject(0, "a whole number, a date or a timestamp");
    write = [width = TypeOf(*call.type(0)).width](const PackedRow& row, ByteWriter& out) {
      WriteNumbers(row, width, out);
    };
  }
  return call.Finish(arrow::list(call.type(0)), PackedKernel(write), {.can_fail = true});
}

}  // namespace riffle
