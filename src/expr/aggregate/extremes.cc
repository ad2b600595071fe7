#include <cmath>
#include <limits>

#include <arrow/type.h>

#include "expr/aggregate/aggregate_function.h"
#include "expr/aggregate/fold.h"
#include "expr/evaluate.h"
#include "expr/types.h"

namespace riffle {
namespace {

/// NaN is the greatest float.
template <class T, Pick kPick>
struct Extreme {
  using Limits = std::numeric_limits<T>;
  using State = std::tuple<T>;
  static constexpr bool kIsFloat = std::is_floating_point_v<T>;
  static constexpr T kGreatest = kIsFloat ? Limits::quiet_NaN() : Limits::max();
  static constexpr T kLeast = kIsFloat ? -Limits::infinity() : Limits::min();
  static constexpr State kNoRows{kPick == Pick::kLeast ? kGreatest : kLeast};
  static constexpr State kOneRow{};
  static constexpr size_t kInputs = 1;

  static void Merge(State& state, const State& later) {
    const T kept = get<0>(state);
    const T value = get<0>(later);
    if constexpr (kIsFloat) {
      if (std::isnan(value)) [[unlikely]] {
        if (kPick == Pick::kGreatest) get<0>(state) = value;
        return;
      }
    }
    if (kPick == Pick::kLeast) get<0>(state) = kept < value ? kept : value;
    if (kPick == Pick::kGreatest) get<0>(state) = value > kept ? value : kept;
  }
};

template <Pick kPick>
Recipe ExtremeOf(const AggregateCall& call) {
  const std::string kind = kPick == Pick::kLeast ? "min" : "max";
  const TypePtr& type = call.args[0]->type;
  const auto fold = [&]<class T>(T) { return FoldPart<Extreme<T, kPick>>(kind, call.args); };
  const ColumnType held = TypeOf(*type);
  if (held.kind == ColumnType::kFloat && held.width >= 4) {
    return {type, {held.width == 4 ? fold(0.F) : fold(0.)}};
  }
  if ((held.kind == ColumnType::kSigned && held.width <= 16) || type->id() == arrow::Type::BOOL) {
    return {type, {WithSigned(held.width, fold)}};
  }
  return {type, {PickPart(kPick, call.args)}};
}

template <class Operation, int64_t kNeutral>
struct Bitwise {
  using State = std::tuple<int64_t>;
  static constexpr State kNoRows{kNeutral};
  static constexpr State kOneRow{};
  static constexpr size_t kInputs = 1;
  static void Merge(State& state, const State& later) {
    get<0>(state) = Operation()(get<0>(state), get<0>(later));
  }
};

template <class Operation, int64_t kNeutral>
Recipe BitwiseOf(const AggregateCall& call) {
  const TypePtr& type = call.args[0]->type;
  const Part part =
      FoldPart<Bitwise<Operation, kNeutral>>(call.name, {CastTo(call.args[0], arrow::int64())});
  return {type, {part}, [type](const Batch& states) {
            return Evaluate(*CastTo(ColumnRef(0, arrow::int64()), type), states);
          }};
}

void Orderable(Request& request, AggregateCall& /*call*/) { CheckOrderable(request, 0); }
void Boolean(Request& request, AggregateCall& /*call*/) { request.Coerce(0, arrow::boolean()); }

void Integer(Request& request, AggregateCall& /*call*/) {
  if (IsString(request.type(0))) request.Reject(0, "a whole number");
  request.CoerceToInteger(0);
}

}  // namespace

AggregateFamily ExtremeAggregates() {
  constexpr int kTraits = AggregateFunction::kIgnoresRepeats;
  return {
      {"min", {1}, "value", "The least value.", Orderable, ExtremeOf<Pick::kLeast>, kTraits},
      {"max",
       {1},
       "value",
       "The greatest value; NaN is greater than any number.",
       Orderable,
       ExtremeOf<Pick::kGreatest>,
       kTraits},
      {"bool_and every",
       {1},
       "condition",
       "Whether all values are true.",
       Boolean,
       ExtremeOf<Pick::kLeast>,
       kTraits},
      {"bool_or any some",
       {1},
       "condition",
       "Whether some value is true.",
       Boolean,
       ExtremeOf<Pick::kGreatest>,
       kTraits},
      {"bit_and",
       {1},
       "integer",
       "The bits that all values have.",
       Integer,
       BitwiseOf<std::bit_and<>, -1>,
       kTraits},
      {"bit_or",
       {1},
       "integer",
       "The bits that some value has.",
       Integer,
       BitwiseOf<std::bit_or<>, 0>,
       kTraits},
      {"bit_xor",
       {1},
       "integer",
       "The bits that an odd number of values have.",
       Integer,
       BitwiseOf<std::bit_xor<>, 0>},
  };
}

}  // namespace riffle
