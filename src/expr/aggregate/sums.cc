#include <cmath>

#include <arrow/type.h>

#include "base/error.h"
#include "expr/aggregate/aggregate_function.h"
#include "expr/aggregate/fold.h"
#include "expr/decimal.h"
#include "expr/types.h"

namespace riffle {
namespace {

struct Count {
  using State = std::tuple<int64_t>;
  static constexpr State kNoRows{0};
  static constexpr State kOneRow{1};
  static constexpr size_t kInputs = 0;
  static void Merge(State& state, const State& later) { get<0>(state) += get<0>(later); }
};

struct FloatSum {
  using State = std::tuple<double>;
  static constexpr State kNoRows{0};
  static constexpr size_t kInputs = 1;
  static void Merge(State& state, const State& later) { get<0>(state) += get<0>(later); }
};

/// A sum that wraps around, and how often it has: only the total can overflow.
template <class Word>
struct ExactSum {
  using State = std::tuple<Word, int64_t>;
  static constexpr State kNoRows{0, 0};
  static constexpr State kOneRow{0, 0};
  static constexpr size_t kInputs = 1;
  static constexpr bool kIsSparse = true;
  static void Merge(auto&& state, const State& later) {
    auto& [sum, wraps] = state;
    if (get<1>(later) != 0) wraps += get<1>(later);
    Word wrapped;
    if (__builtin_add_overflow(sum, get<0>(later), &wrapped)) [[unlikely]] {
      wraps += get<0>(later) < 0 ? -1 : 1;
    }
    sum = wrapped;
  }
};

struct SumOfInts : ExactSum<int64_t> {
  using Input = int32_t;
};

Part SumPart(const ExprPtr& value) {
  if (IsFloat(value->type)) return FoldPart<FloatSum>("sum", {value});
  const bool is_widened = IsCall(*value, "cast") && value->type->id() == arrow::Type::INT64 &&
                          value->args[0]->type->id() == arrow::Type::INT32;
  if (is_widened) return FoldPart<SumOfInts>("sum", value->args);
  const int width = TypeOf(*value->type).width;
  if (width == 4) return FoldPart<SumOfInts>("sum", {value});
  if (width == 8) return FoldPart<ExactSum<int64_t>>("sum", {value});
  return FoldPart<ExactSum<Int128>>("sum", {value});
}

/// The total of an exact sum; none if it is beyond 128 bits.
std::optional<Int128> TotalAt(const Batch& states, int64_t row) {
  const Column& sums = states.columns[0];
  const Int128 wraps = states.columns[1].as<int64_t>()[row];
  if (wraps == 0) return IntegerAt(sums, row);
  if (sums.width == sizeof(Int128)) return std::nullopt;
  return IntegerAt(sums, row) + (wraps << 8 * sums.width);
}

/// Gives each group that has rows the whole number `compute(row)`, which is none on overflow.
template <class Compute>
Column ExactResults(const AggregateCall& call, const Batch& states, Compute compute) {
  Column results = Column::Fixed(TypeOf(*call.type).width, states.rows);
  const Int128 most = IsDecimal(call.type) ? PowerOfTen(DigitsOf(*call.type).precision) - 1
                                           : (Int128{1} << (8 * results.width - 1)) - 1;
  const Int128 least = IsDecimal(call.type) ? -most : -most - 1;
  const Buffer& had_rows = states.columns[0].validity;
  if (had_rows) results.validity = Buffer::CopyOf(had_rows.view());
  for (int64_t row = 0; row < states.rows; ++row) {
    const std::optional<Int128> value = results.IsNull(row) ? 0 : compute(row);
    SetInteger(results, row, value.value_or(0));
    if (value && *value >= least && *value <= most) continue;
    if (!call.name.starts_with("try_")) {
      Fail("{} overflows {}; try_{} gives NULL instead", call.name, SqlName(*call.type),
           call.name == "sum" ? "sum" : "avg");
    }
    if (!results.validity) results.validity = Buffer::Filled(states.rows, 1);
    results.valid()[row] = 0;
  }
  return results;
}

void CheckSum(Request& request, AggregateCall& /*call*/) {
  if (CoerceIfInterval(request, 0)) return;
  const TypePtr type = request.CoerceToNumber(0);
  if (!IsDecimal(type)) request.Coerce(0, IsFloat(type) ? arrow::float64() : arrow::int64());
}

void CheckAverage(Request& request, AggregateCall& call) {
  if (IsTimestamp(request.type(0))) request.args[0] = CastTo(request.args[0], arrow::float64());
  CheckSum(request, call);
}

Recipe Sum(const AggregateCall& unsettled) {
  AggregateCall call = unsettled;
  call.type = call.args[0]->type;
  if (IsFloat(call.type)) return {call.type, {SumPart(call.args[0])}};
  if (IsDecimal(call.type)) {
    const Digits digits = DigitsOf(*call.type);
    call.type = BoundedDecimal(digits.precision + 10, digits.scale);
  }
  return {call.type, {SumPart(call.args[0])}, [call](const Batch& states) {
            return ExactResults(call, states, [&](int64_t row) { return TotalAt(states, row); });
          }};
}

std::optional<Int128> DecimalAverage(Int128 total, int64_t count, Digits of, Digits result) {
  // Spark averages short decimals as doubles, which decides how an exact half is rounded.
  constexpr int kDigitsOfDouble = 15;
  const int shift = result.scale - of.scale;
  if (result.precision <= kDigitsOfDouble) {
    const Int128 twice_rest = total * PowerOfTen(shift) % count * 2;
    if (twice_rest == count || twice_rest == -count) {
      return DoubleToDecimal(static_cast<double>(total) / count / std::pow(10.0, of.scale),
                             result.scale);
    }
  }
  return DivideShifted(total, count, shift);
}

Column DoubleAverages(const Batch& states, bool is_exact) {
  return Tabulate(states.rows, [&](int64_t row) -> std::optional<double> {
    const int64_t count = states.columns.back().as<int64_t>()[row];
    if (count == 0) return std::nullopt;
    if (!is_exact) return states.columns[0].as<double>()[row] / count;
    return static_cast<double>(*TotalAt(states, row)) / count;
  });
}

Recipe AverageOf(AggregateCall call, const ExprPtr& value) {
  const TypePtr& type = value->type;
  const Part sum = SumPart(value);
  const std::vector<Part> parts = {sum, CountPart(sum.inputs)};
  if (IsFloat(type) || IsInteger(type)) {
    return {arrow::float64(), parts, [is_exact = IsInteger(type)](const Batch& states) {
              return DoubleAverages(states, is_exact);
            }};
  }
  const bool is_decimal = IsDecimal(type);
  const Digits digits = is_decimal ? DigitsOf(*type) : Digits{};
  call.type =
      is_decimal ? BoundedDecimal(digits.precision + 4, digits.scale + 4) : WithAllUnits(type);
  const Digits result = is_decimal ? DigitsOf(*call.type) : Digits{};
  return {call.type, parts, [=](const Batch& states) {
            return ExactResults(call, states, [&](int64_t row) -> std::optional<Int128> {
              const std::optional<Int128> total = TotalAt(states, row);
              const int64_t count = states.columns.back().as<int64_t>()[row];
              if (!total) return std::nullopt;
              if (!is_decimal) return DivideRounded(*total, count);
              return DecimalAverage(*total, count, digits, result);
            });
          }};
}

Recipe Average(const AggregateCall& call) { return AverageOf(call, call.args[0]); }

Recipe CountRows(const AggregateCall& call) {
  Exprs nullable;
  for (const ExprPtr& arg : call.args) {
    if (arg->kind != Expr::kLiteral || arg->value.IsNull(0)) nullable.push_back(arg);
  }
  if (nullable.size() > 1) nullable = {UnlessNull(BoolLiteral(true), nullable)};
  return {arrow::int64(), {CountPart(nullable)}};
}

template <size_t kArgument>
Recipe AverageOfPairs(const AggregateCall& call) {
  return AverageOf(call, UnlessNull(call.args[kArgument], {call.args[1 - kArgument]}));
}

void NumberArguments(Request& request, AggregateCall& call) {
  for (ExprPtr& arg : request.args) {
    Request one{request.name, {arg}};
    CheckSum(one, call);
    arg = one.args[0];
  }
}

}  // namespace

Part CountPart(Exprs inputs) { return FoldPart<Count>("count", std::move(inputs)); }

AggregateFamily SumAggregates() {
  return {
      {"count",
       {0, kAnyNumber},
       "* | value...",
       "The number of rows in which no value is NULL.",
       AnyArguments,
       CountRows},
      {"count_if",
       {1},
       "condition",
       "The number of rows for which the condition is true.",
       [](Request& request, AggregateCall&) { request.Coerce(0, arrow::boolean()); },
       [](const AggregateCall& call) {
         return Recipe{arrow::int64(), {CountPart({OnlyWhere(call.args[0], BoolLiteral(true))})}};
       }},
      {"sum", {1}, "value", "The sum of numbers or intervals.", CheckSum, Sum},
      {"try_sum", {1}, "value", "The sum, or NULL if it overflows.", CheckSum, Sum},
      {"avg mean", {1}, "value", "The mean of numbers or intervals.", CheckAverage, Average},
      {"try_avg", {1}, "value", "The mean, or NULL if it overflows.", CheckAverage, Average},
      {"regr_count",
       {2},
       "y, x",
       "The number of pairs without a NULL.",
       NumberArguments,
       CountRows},
      {"regr_avgx",
       {2},
       "y, x",
       "The mean of x in the pairs without a NULL.",
       NumberArguments,
       AverageOfPairs<1>},
      {"regr_avgy",
       {2},
       "y, x",
       "The mean of y in the pairs without a NULL.",
       NumberArguments,
       AverageOfPairs<0>},
  };
}

}  // namespace riffle
