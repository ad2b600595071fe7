#pragma once

#include "expr/kernel.h"
#include "expr/lambda.h"

namespace riffle {

/// A lambda's body as an expression over a batch that has a column for each parameter, and then
/// one for each value that it captures. Those values are arguments of the call.
class BoundLambda {
 public:
  /// The lambda may ignore parameters after the first `least_arity`. Adds its captures to `args`.
  BoundLambda(const std::string& function, const Lambda& lambda, const std::vector<TypePtr>& types,
              int least_arity, Exprs& args);

  const ExprPtr& body() const { return body_; }
  const TypePtr& type() const { return body_->type; }

  /// Casts the result.
  void Give(const TypePtr& type);

  /// Row i of `parameters` belongs to row parents[i] of the call.
  Column Apply(Batch parameters, const Inputs& in, Rows parents) const;

 private:
  ExprPtr body_;
  size_t first_capture_;
  size_t captures_end_;
};

}  // namespace riffle
