#pragma once

#include "expr/expression.h"

namespace riffle {

/// A lambda before the types of its parameters are known.
struct Lambda {
  int arity;
  std::function<ExprPtr(const Exprs& parameters)> bind_body;
};

/// Resolves a function such as transform, whose lambdas follow its other arguments. The call's own
/// arguments are those and whatever the bodies capture, so it can be rewritten as any other.
ExprPtr CallWithLambdas(const std::string& name, Exprs args, const std::vector<Lambda>& lambdas);

}  // namespace riffle
