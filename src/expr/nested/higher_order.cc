// Resolves the functions that take lambdas.

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "columns/take.h"
#include "expr/nested/higher_order_kernels.h"
#include "expr/nested/nested_families.h"
#include "expr/nested/nested_types.h"
#include "expr/types.h"

namespace riffle {
namespace {

/// Elements take several times their packed size to work on, so long arrays go a few at a time.
Column InSlices(const Inputs& in, const Compute& compute) {
  constexpr size_t kSliceBytes = 256 * kKiB;
  const Column lists = in.Expanded(0);
  std::vector<Column> results;
  for (int64_t begin = 0, end = 0; begin < in.rows; begin = end) {
    for (size_t bytes = 0; end < in.rows && bytes < kSliceBytes; ++end) {
      bytes += lists.BytesAt(end).size();
    }
    Inputs slice{in.call, end - begin, in.columns, {}};
    for (Column& column : slice.columns) {
      if (column.size > 1) column = column.Slice(begin, slice.rows);
    }
    results.push_back(compute(slice));
  }
  return Concatenate(results);
}

class LambdaRequest : public Request {
 public:
  LambdaRequest(const std::string& function, Exprs arguments, const std::vector<Lambda>& lambdas)
      : Request{function, std::move(arguments)}, lambdas_(lambdas) {}

  size_t lambda_count() const { return lambdas_.size(); }

  BoundLambda Bind(size_t i, const std::vector<TypePtr>& types, int optional_parameters = 0) {
    BoundLambda bound(name, lambdas_[i], types, std::ssize(types) - optional_parameters, args);
    bodies_.push_back(ToString(*bound.body()));
    traits_.can_fail |= CanFail(*bound.body());
    traits_.runs_user_code |= RunsUserCode(*bound.body());
    traits_.is_deterministic &= IsDeterministic(*bound.body());
    return bound;
  }

  /// For the elements of an array, with their indices, or the entries of a map.
  BoundLambda BindToElements() { return Bind(0, {RequireArray(*this, 0), arrow::int32()}, 1); }
  BoundLambda BindToEntries() {
    const TypePtr map = RequireMap(*this, 0);
    return Bind(0, {KeyOf(map), ValueOf(map)});
  }

  BoundLambda Giving(const TypePtr& wanted, BoundLambda lambda) const {
    if (!IsVoid(lambda.type()) && SqlName(*lambda.type()) != SqlName(*wanted)) {
      Fail("the lambda of {} must give {}, not {}", name, SqlName(*wanted),
           SqlName(*lambda.type()));
    }
    lambda.Give(wanted);
    return lambda;
  }

  ExprPtr Finish(const TypePtr& result, Compute compute, bool can_fail = false) const {
    Kernel kernel;
    kernel.traits = traits_;
    kernel.traits.can_fail |= can_fail;
    kernel.compute = [whole = std::move(compute)](const Inputs& in) { return InSlices(in, whole); };
    return MakeCall(name, result, args, std::move(kernel),
                    fmt::format("lambda {}", fmt::join(bodies_, ", lambda ")));
  }

 private:
  const std::vector<Lambda>& lambdas_;
  std::vector<std::string> bodies_;
  KernelTraits traits_{.propagates_null = false};  // A captured NULL does not make the result NULL.
};

ExprPtr ResolveTransform(LambdaRequest& call) {
  const BoundLambda lambda = call.BindToElements();
  return call.Finish(arrow::list(lambda.type()),
                     [=](const Inputs& in) { return Transform(in, lambda); });
}

ExprPtr ResolveTransformEntries(LambdaRequest& call) {
  const BoundLambda lambda = call.BindToEntries();
  const bool of_keys = call.name == "transform_keys";
  const TypePtr type = of_keys ? MapOf(lambda.type(), ValueOf(call.type(0)))
                               : MapOf(KeyOf(call.type(0)), lambda.type());
  return call.Finish(
      type, [=](const Inputs& in) { return TransformEntries(in, lambda, of_keys ? 0 : 1); },
      of_keys);
}

ExprPtr ResolveFilter(LambdaRequest& call) {
  const bool of_map = call.name == "map_filter";
  const BoundLambda condition =
      call.Giving(arrow::boolean(), of_map ? call.BindToEntries() : call.BindToElements());
  return call.Finish(of_map ? call.type(0) : arrow::list(ElementOf(call.type(0))),
                     [=](const Inputs& in) { return KeepElements(in, condition); });
}

ExprPtr ResolveQuantifier(LambdaRequest& call) {
  const BoundLambda condition =
      call.Giving(arrow::boolean(), call.Bind(0, {RequireArray(call, 0)}));
  const bool decisive = call.name == "exists";
  return call.Finish(arrow::boolean(),
                     [=](const Inputs& in) { return Quantify(in, condition, decisive); });
}

ExprPtr ResolveZipWith(LambdaRequest& call) {
  const BoundLambda lambda = call.Bind(0, {RequireArray(call, 0), RequireArray(call, 1)});
  return call.Finish(arrow::list(lambda.type()),
                     [=](const Inputs& in) { return ZipWith(in, lambda); });
}

/// Whether types differ only in what Spark overlooks, such as the names of members.
bool HaveSameStructure(const TypePtr& a, const TypePtr& b) {
  if (!IsNested(a) || !IsNested(b)) return SparkType(a)->Equals(SparkType(b));
  return IsArray(a) == IsArray(b) && IsMap(a) == IsMap(b) &&
         std::ranges::equal(a->fields(), b->fields(), [](const auto& x, const auto& y) {
           return HaveSameStructure(x->type(), y->type());
         });
}

ExprPtr ResolveReduce(LambdaRequest& call) {
  const TypePtr state = call.type(1);
  BoundLambda merge = call.Bind(0, {state, RequireArray(call, 0)});
  if (!HaveSameStructure(merge.type(), state)) {
    Fail("the lambda of {} gives {}, so its start must have that type too, not {}", call.name,
         SqlName(*merge.type()), SqlName(*state));
  }
  merge.Give(state);
  std::optional<BoundLambda> finish;
  if (call.lambda_count() == 2) finish = call.Bind(1, {state});
  return call.Finish(finish ? finish->type() : state, [=](const Inputs& in) {
    return Reduce(in, merge, finish ? &*finish : nullptr);
  });
}

ExprPtr ResolveSort(LambdaRequest& call) {
  const TypePtr element = RequireArray(call, 0);
  const BoundLambda comparator = call.Giving(arrow::int32(), call.Bind(0, {element, element}));
  return call.Finish(
      arrow::list(element), [=](const Inputs& in) { return SortByComparator(in, comparator); },
      true);
}

struct HigherOrder {
  const char* name;
  size_t arguments;
  size_t most_lambdas;
  ExprPtr (*resolve)(LambdaRequest&);
  const char* parameters;
  const char* meaning;  ///< Null if another family lists it.
};

constexpr const char* kReduceParameters = "array, start, (state, x) -> state [, state -> result]";

constexpr std::array<HigherOrder, 11> kFunctions{{
    {"transform", 1, 1, ResolveTransform, "array, (x [, index]) -> value", "Maps each element."},
    {"transform_keys", 1, 1, ResolveTransformEntries, "map, (key, value) -> key", "Maps each key."},
    {"transform_values", 1, 1, ResolveTransformEntries, "map, (key, value) -> value",
     "Maps each value."},
    {"filter", 1, 1, ResolveFilter, "array, (x [, index]) -> condition",
     "The elements for which the condition is true."},
    {"map_filter", 1, 1, ResolveFilter, "map, (key, value) -> condition",
     "The entries for which the condition is true."},
    {"exists", 1, 1, ResolveQuantifier, "array, x -> condition",
     "Whether the condition is true for some element."},
    {"forall", 1, 1, ResolveQuantifier, "array, x -> condition",
     "Whether the condition is true for every element."},
    {"zip_with", 2, 1, ResolveZipWith, "a, b, (x, y) -> value",
     "Maps the elements at each position; the shorter array is filled with NULLs."},
    {"aggregate", 2, 2, ResolveReduce, kReduceParameters, "Folds the elements into one value."},
    {"reduce", 2, 2, ResolveReduce, kReduceParameters, "The same as aggregate."},
    {"array_sort", 1, 1, ResolveSort, "array, (a, b) -> order", nullptr},
}};

[[noreturn]] void FailWithUsage(const HigherOrder& function) {
  Fail("{0} is called as {0}({1})", function.name, function.parameters);
}

}  // namespace

ExprPtr CallWithLambdas(const std::string& name, Exprs args, const std::vector<Lambda>& lambdas) {
  const auto* function = std::ranges::find(kFunctions, name, &HigherOrder::name);
  if (function == kFunctions.end()) Fail("{} does not take a lambda", name);
  if (args.size() != function->arguments || lambdas.empty() ||
      lambdas.size() > function->most_lambdas) {
    FailWithUsage(*function);
  }
  LambdaRequest call(name, std::move(args), lambdas);
  return function->resolve(call);
}

Family HigherOrderFamily() {
  Family family{"Lambdas", {}};
  for (const HigherOrder& function : kFunctions) {
    if (function.meaning == nullptr) continue;
    family.functions.push_back(
        {function.name,
         {0, kAnyNumber},
         function.parameters,
         function.meaning,
         [&function](Request& /*without_lambda*/) -> ExprPtr { FailWithUsage(function); }});
  }
  return family;
}

}  // namespace riffle
