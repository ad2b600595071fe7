#include <map>

#include <arrow/type.h>
#include <arrow/util/string.h>

#include "base/error.h"
#include "columns/interval_type.h"
#include "expr/aggregate/aggregate_function.h"
#include "expr/aggregate/aggregates.h"
#include "expr/families.h"
#include "expr/types.h"

namespace riffle {
namespace {

using Registry = std::map<std::string, std::shared_ptr<const AggregateFunction>, std::less<>>;

const Registry& Functions() {
  static const Registry registry = [] {
    Registry by_name;
    for (const auto family : {SumAggregates, ExtremeAggregates, PickAggregates, StatisticAggregates,
                              CollectionAggregates, PercentileAggregates, SketchAggregates}) {
      for (const AggregateFunction& function : family()) {
        const auto shared = std::make_shared<const AggregateFunction>(function);
        for (const std::string_view name : arrow::internal::SplitString(shared->names, ' ')) {
          by_name.emplace(name, shared);
        }
      }
    }
    return by_name;
  }();
  return registry;
}

void CheckSyntax(const AggregateCall& call, const AggregateFunction& function) {
  if (std::ssize(call.args) < function.arity.least || std::ssize(call.args) > function.arity.most) {
    Fail("{0} cannot take {1} argument(s); write {0}({2})", call.name, call.args.size(),
         function.parameters);
  }
  if (call.ignore_nulls && (function.traits & AggregateFunction::kTakesIgnoreNulls) == 0) {
    Fail("{} does not take IGNORE NULLS", call.name);
  }
  if (!call.within_group.empty() && (function.traits & AggregateFunction::kTakesOrder) == 0) {
    Fail("{} does not take WITHIN GROUP", call.name);
  }
  for (const AggregateCall::Order& order : call.within_group) {
    if (!IsOrderable(*order.key->type)) {
      Fail("values of type {} have no order", SqlName(*order.key->type));
    }
  }
  if (call.filter && call.filter->type->id() != arrow::Type::BOOL) {
    Fail("the FILTER of {} must be BOOLEAN, not {}", call.name, SqlName(*call.filter->type));
  }
}

}  // namespace

bool IsAggregateFunction(const std::string& name) { return Functions().contains(name); }

AggregateCall ResolveAggregate(AggregateCall call) {
  if (call.type) return call;
  if (!call.function) {
    const auto found = Functions().find(call.name);
    if (found == Functions().end()) Fail("{} is not an aggregate function", call.name);
    call.function = found->second;
  }
  const AggregateFunction& function = *call.function;
  CheckSyntax(call, function);

  if ((function.traits & AggregateFunction::kIgnoresRepeats) != 0) call.distinct = false;
  Request request{call.name, std::move(call.args)};
  for (size_t i = 0; i < request.args.size() && call.distinct; ++i) CheckOrderable(request, i);
  function.check(request, call);
  call.args = std::move(request.args);
  call.type = function.recipe(call).type;
  return call;
}

ExprPtr ResultForNoRows(const AggregateCall& call) {
  const Aggregates aggregates({&call, 1});
  return Literal(aggregates.Results(Accumulators(aggregates, 1).States()).columns[0], call.type);
}

std::vector<FunctionSummary> AggregateSummaries() {
  std::vector<FunctionSummary> summaries;
  for (const auto& [name, function] : Functions()) {
    summaries.push_back({name, FunctionSummary::kAggregate, "Aggregates",
                         fmt::format("{}({})", name, function->parameters), function->meaning});
  }
  return summaries;
}

void AnyArguments(Request& /*request*/, AggregateCall& /*call*/) {}

void DoubleArguments(Request& request, AggregateCall& /*call*/) {
  for (size_t i = 0; i < request.args.size(); ++i) request.Coerce(i, arrow::float64());
}

bool CoerceIfInterval(Request& request, size_t i) {
  if (!IsAnsiInterval(request.type(i))) return false;
  request.args[i] = CastTo(request.args[i], SparkType(request.type(i)));
  return true;
}

void CheckOrderable(const Request& request, size_t i) {
  if (!IsOrderable(*request.type(i))) request.Reject(i, "of a type that has an order");
}

const Column& ConstantArgument(Request& request, size_t i, const TypePtr& type) {
  if (!IsConstant(*request.args[i])) {
    Fail("argument {} of {} must be a constant", i + 1, request.name);
  }
  request.args[i] = Fold(CastTo(request.args[i], type));
  const Column& value = request.args[i]->value;
  if (value.IsNull(0)) Fail("argument {} of {} must not be NULL", i + 1, request.name);
  return value;
}

TypePtr WithAllUnits(const TypePtr& type) {
  if (IsDayTimeInterval(type)) return IntervalType({IntervalUnit::kDay, IntervalUnit::kSecond});
  if (IsYearMonthInterval(type)) return IntervalType({IntervalUnit::kYear, IntervalUnit::kMonth});
  return type;
}

ExprPtr OnlyWhere(const ExprPtr& condition, const ExprPtr& value) {
  return condition ? Call("case", {condition, value}) : value;
}

ExprPtr UnlessNull(const ExprPtr& value, const Exprs& others) {
  Exprs present;
  for (const ExprPtr& other : others) present.push_back(Call("isnotnull", {other}));
  if (present.empty()) return value;
  return OnlyWhere(present.size() == 1 ? present[0] : Call("and", present), value);
}

}  // namespace riffle
