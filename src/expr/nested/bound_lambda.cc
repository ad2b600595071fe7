#include "expr/nested/bound_lambda.h"

#include <atomic>

#include "base/error.h"
#include "columns/take.h"
#include "expr/call.h"
#include "expr/evaluate.h"

namespace riffle {

BoundLambda::BoundLambda(const std::string& function, const Lambda& lambda,
                         const std::vector<TypePtr>& types, int least_arity, Exprs& args)
    : first_capture_(args.size()) {
  const int most_arity = static_cast<int>(types.size());
  if (lambda.arity < least_arity || lambda.arity > most_arity) {
    Fail("the lambda of {} must have {}{} parameter(s), not {}", function,
         least_arity < most_arity ? fmt::format("{} or ", least_arity) : "", most_arity,
         lambda.arity);
  }
  // The numbers only tell these parameters from those of enclosing lambdas.
  static std::atomic<int> next_parameter = 0;
  const int first = next_parameter.fetch_add(lambda.arity);
  Exprs parameters(lambda.arity);
  for (int i = 0; i < lambda.arity; ++i) {
    parameters[i] = std::make_shared<Expr>(Expr::kParameter, types[i], first + i);
  }
  const auto is_own = [&](const Expr& part) {
    return part.kind == Expr::kParameter && part.index >= first;
  };
  body_ = Rewrite(lambda.bind_body(parameters), [&](const ExprPtr& part) -> ExprPtr {
    if (is_own(*part)) return ColumnRef(part->index - first, part->type);
    if (IsConstant(*part)) return part;
    bool has_own = false;
    Visit(part, [&](const ExprPtr& below) { has_own = has_own || is_own(*below); });
    // What can fail stays inside, so that it fails only where the body reaches it.
    if (has_own || CanFail(*part)) return nullptr;
    size_t place = first_capture_;
    while (place < args.size() && !Same(*args[place], *part)) ++place;
    if (place == args.size()) args.push_back(part);
    return ColumnRef(most_arity + static_cast<int>(place - first_capture_), part->type);
  });
  captures_end_ = args.size();
}

void BoundLambda::Give(const TypePtr& type) { body_ = CastTo(body_, type); }

Column BoundLambda::Apply(Batch parameters, const Inputs& in, Rows parents) const {
  for (size_t i = first_capture_; i < captures_end_; ++i) {
    const Column& captured = in.columns[i];
    parameters.columns.push_back(captured.size == 1 ? Broadcast(captured, parameters.rows)
                                                    : Take(captured, parents));
  }
  return Evaluate(*body_, parameters);
}

}  // namespace riffle
