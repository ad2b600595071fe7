#pragma once

#include <climits>

#include "expr/call.h"
#include "expr/kernel.h"

namespace riffle {

/// A call that is being resolved. Its errors name the function and the argument.
struct Request {
  const TypePtr& type(size_t i) const { return args[i]->type; }

  /// Casts argument i as Spark does unasked: NULL and text to anything, numbers to numbers, dates
  /// to timestamps and back, and anything flat to text. Fails on other types.
  void Coerce(size_t i, const TypePtr& wanted);

  /// Casts argument i to its SparkType, with text and NULL as DOUBLE. Fails if it is no number.
  const TypePtr& CoerceToNumber(size_t i);

  /// The same for whole numbers, with text and NULL as INT.
  const TypePtr& CoerceToInteger(size_t i);

  /// Casts these arguments, or all, to their WiderType. Fails if there is none.
  TypePtr Unify(const std::vector<int>& indices);
  TypePtr Unify() { return Unify(FirstIndices(args.size())); }

  /// Coerces argument i and makes it a literal; fails if it is not constant. None for NULL.
  std::optional<int32_t> ConstantInt(size_t i);
  std::optional<std::string> ConstantText(size_t i);

  /// Fails with "argument 2 of f must be EXPECTED, not INT".
  [[noreturn]] void Reject(size_t i, std::string_view expected) const;

  ExprPtr Finish(TypePtr result, Compute compute, KernelTraits traits = {}) const;

  std::string name;  ///< The function's first.
  Exprs args;
};

using Resolver = std::function<ExprPtr(Request& call)>;

constexpr int kAnyNumber = INT_MAX;

/// An entry of the registry. row_wise.h makes a resolver from a lambda on one row's values.
struct Function {
  struct Arity {
    int least;
    int most = least;
  };

  std::string names;  ///< Separated by spaces.
  Arity arity;
  std::string parameters;  ///< "text, position [, length]"
  std::string meaning;     ///< One sentence. Without one, the function is not listed.
  Resolver resolve;        ///< Without one, it is only listed: something else resolves it.
};

struct Family {
  std::string name;
  std::vector<Function> functions;
  FunctionSummary::Kind kind = FunctionSummary::kScalar;
};

}  // namespace riffle
