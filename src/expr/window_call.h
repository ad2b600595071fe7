#pragma once

#include "expr/aggregate_call.h"

namespace riffle {

struct WindowFrame {
  struct Bound {
    enum Kind { kUnboundedPreceding, kPreceding, kCurrentRow, kFollowing, kUnboundedFollowing };
    Kind kind;
    ExprPtr offset;  ///< A literal, for kPreceding and kFollowing.
  };

  bool by_rows = false;  ///< ROWS, or else RANGE.
  Bound start{Bound::kUnboundedPreceding};
  Bound end{Bound::kCurrentRow};
};

/// A function with OVER. The expressions of `call` may be rewritten, keeping their types.
struct WindowCall {
  AggregateCall call;  ///< Also for rank, lag and their like, which have no `function`.
  WindowFrame frame;
};

/// Whether it is a function, such as rank, that only a window can have.
bool IsWindowFunction(const std::string& name);

/// Checks an unresolved call against its window, sets its type, and settles the default frame.
WindowCall ResolveWindowCall(AggregateCall call, const std::optional<WindowFrame>& frame,
                             const std::vector<TypePtr>& order_types);

}  // namespace riffle
