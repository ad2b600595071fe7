#include <arrow/array.h>

#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "expr/user/definitions.h"
#include "expr/user/parameters.h"

namespace riffle {
namespace {

UserFunction Define(const UserName& name, const Parameters& parameters, const TypePtr& result,
                    Compute compute, FunctionOptions options) {
  Kernel kernel;
  kernel.traits = {.propagates_null = !std::ranges::contains(parameters.take_null, true),
                   .can_fail = true,
                   .runs_user_code = true,
                   .is_deterministic = options.is_deterministic};
  kernel.compute = [guard = name.guard, compute = std::move(compute)](const Inputs& in) {
    return guard([&] { return compute(in); });
  };
  const auto resolve = [=](Exprs args, const ExprPtr& row) {
    Request call{name.name, std::move(args)};
    parameters.Coerce(call);
    if (row) call.args.push_back(row);
    return MakeCall(name.unique, result, std::move(call.args), kernel);
  };
  return {SummaryOf(name, FunctionSummary::kScalar, parameters.Spelled(), *result), resolve,
          options.is_deterministic};
}

TypePtr HeldType(const TypePtr& type) {
  if (!type) Fail("a type of the function is missing");
  return LogicalSchema(arrow::Schema({arrow::field("value", type)}))->field(0)->type();
}

}  // namespace

FunctionSummary SummaryOf(const UserName& name, FunctionSummary::Kind kind,
                          const std::string& parameters, const arrow::DataType& result) {
  return {name.name, kind, name.origin, fmt::format("{}({})", name.name, parameters),
          fmt::format("Gives {}.", SqlName(result))};
}

Column FromUsersArray(const std::shared_ptr<arrow::Array>& array, const TypePtr& type,
                      int64_t rows) {
  if (!array) Fail("it gave no array");
  if (array->length() != rows) Fail("it gave {} values for {} rows", array->length(), rows);
  Check(array->Validate());
  return FromArrow(array, type);
}

UserFunction DefineScalar(const UserName& name, std::shared_ptr<const detail::ScalarCode> code,
                          FunctionOptions options) {
  const Parameters parameters = Parameters::Of(code->signature());
  const TypePtr result = ArrowTypeOf(code->signature().result);
  const auto compute = [parameters, result, code = std::move(code)](const Inputs& in) {
    const UserArguments arguments(parameters, in.columns, in.rows);
    ColumnBuilder results(result);
    code->Compute(arguments.get(), results.sink());
    Column column = results.Finish(in.rows);
    // Otherwise the evaluator does this.
    if (!in.validity) column.validity = BothValid(column.validity, arguments.live());
    return column;
  };
  return Define(name, parameters, result, compute, options);
}

UserFunction DefineScalar(const UserName& name, const ArrowFunction& function,
                          FunctionOptions options) {
  if (const int own = ArrowFunction().arrow_version; function.arrow_version != own) {
    Fail("the function {} was built with Arrow {}.{}, but riffle with {}.{}", name.name,
         function.arrow_version / 1000, function.arrow_version % 1000, own / 1000, own % 1000);
  }
  if (function.parameters.empty()) Fail("the Arrow function {} needs a parameter", name.name);
  Parameters parameters{.take_null = std::vector(function.parameters.size(), true)};
  for (const TypePtr& type : function.parameters) parameters.types.push_back(HeldType(type));
  const TypePtr result = HeldType(function.result);
  const auto compute = [parameters, result, call = function.compute](const Inputs& in) {
    arrow::ArrayVector arrays;
    for (const TypePtr& type : parameters.types) {
      arrays.push_back(ToArrow(in.Expanded(arrays.size()), type));
    }
    return FromUsersArray(Check(call(arrays)), result, in.rows);
  };
  return Define(name, parameters, result, compute, options);
}

}  // namespace riffle
