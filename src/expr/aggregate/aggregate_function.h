#pragma once

#include <optional>

#include "expr/aggregate/accumulator.h"
#include "expr/aggregate_call.h"
#include "expr/function.h"

namespace riffle {

/// How to compute one call.
struct Recipe {
  TypePtr type;
  std::vector<Part> parts;
  /// Takes the parts' state columns, one part after another. By default it gives the first.
  std::function<Column(const Batch& states)> finish = [](const Batch& states) {
    return states.columns[0];
  };
};

/// An entry of the registry.
class AggregateFunction {
 public:
  enum Trait {
    kIgnoresRepeats = 1,  ///< DISTINCT makes no difference.
    kTakesIgnoreNulls = 2,
    kTakesOrder = 4,  ///< WITHIN GROUP.
    kIsPercentile = 8,
    kIsUsers = 16,  ///< Its result may depend on the order of the rows.
  };

  std::string names;  ///< Separated by spaces.
  Function::Arity arity;
  std::string parameters;
  std::string meaning;

  /// Checks and casts the arguments, which are in `request`; it may change the rest of the call.
  std::function<void(Request& request, AggregateCall& call)> check;
  std::function<Recipe(const AggregateCall& call)> recipe;
  int traits = 0;
};

using AggregateFamily = std::vector<AggregateFunction>;

AggregateFamily SumAggregates();
AggregateFamily ExtremeAggregates();
AggregateFamily PickAggregates();
AggregateFamily StatisticAggregates();
AggregateFamily CollectionAggregates();
AggregateFamily PercentileAggregates();
AggregateFamily SketchAggregates();

// What the families share.

void AnyArguments(Request& request, AggregateCall& call);
void DoubleArguments(Request& request, AggregateCall& call);
void CheckOrderable(const Request& request, size_t i);

/// If argument i is an interval, gives it the unit that Spark holds them in.
bool CoerceIfInterval(Request& request, size_t i);

/// Casts argument i and makes it a literal; fails if it is NULL or not constant.
const Column& ConstantArgument(Request& request, size_t i, const TypePtr& type);

inline bool SameExpr(const ExprPtr& a, const ExprPtr& b) { return Same(*a, *b); }

/// `value`, but NULL and not evaluated unless `condition`, which may be null, is true.
ExprPtr OnlyWhere(const ExprPtr& condition, const ExprPtr& value);

/// `value`, but NULL where one of `others` is.
ExprPtr UnlessNull(const ExprPtr& value, const Exprs& others);

/// The interval type of the same kind with all units; any other type itself.
TypePtr WithAllUnits(const TypePtr& type);

/// Counts rows: those in which the input, if there is one, is not NULL.
Part CountPart(Exprs inputs);

enum class Pick { kFirst, kLast, kLeast, kGreatest };

/// Keeps the inputs of one row, chosen by its place or by its first input.
Part PickPart(Pick pick, Exprs inputs);

/// A column of `rows` values that `value_at` gives as optionals.
template <class ValueAt>
Column Tabulate(int64_t rows, ValueAt value_at) {
  using Value = decltype(value_at(rows))::value_type;
  Column column = Column::Fixed(sizeof(Value), rows);
  const Buffer validity = Buffer::Allocate(rows);
  for (int64_t row = 0; row < rows; ++row) {
    const std::optional<Value> value = value_at(row);
    column.as<Value>()[row] = value.value_or(Value{});
    validity.data()[row] = value.has_value();
  }
  if (validity.view().contains('\0')) column.validity = validity;
  return column;
}

}  // namespace riffle
