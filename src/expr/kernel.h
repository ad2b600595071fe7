#pragma once

#include "expr/expression.h"

namespace riffle {

/// What a kernel works on. There is at least one row.
struct Inputs {
  /// Argument i with a value for every row, even if it is constant.
  Column Expanded(size_t i) const;

  bool IsNull(int64_t row) const { return validity && validity.data()[row] == 0; }

  const Expr& call;
  int64_t rows;
  /// One for each argument, in any layout. A constant has one row, which stands for all.
  std::vector<Column> columns;
  /// If the kernel propagates NULLs: 0 where any argument is NULL; absent if none is.
  Buffer validity;
};

/// Gives a value for each row. Thread-safe.
using Compute = std::function<Column(const Inputs&)>;

/// Words an error, given the arguments' values as SQL would spell them.
using Explain = std::function<std::string(const std::vector<std::string>& values)>;

/// From a message in which {0}, {1}... stand for the values.
Explain Message(std::string format);

struct KernelTraits {
  /// NULL in any argument gives NULL. The evaluator sees to that; the kernel only has to skip
  /// such rows, whose values mean nothing. It never gets a constant that is NULL.
  bool propagates_null = true;
  /// Whether it throws an Error for some values.
  bool can_fail = false;
  /// If set, a NULL of the kernel's own making is an error. So a function and its try_ form share
  /// a kernel.
  Explain null_is_error;
  /// The kernel gets only this many arguments, having been built with the others, all literals.
  size_t most_inputs = SIZE_MAX;
  /// It is then never tried on values that no row brings to it, and never while planning.
  bool runs_user_code = false;
  /// Only user code can give another value for the same row. The optimizer stores what it gives.
  bool is_deterministic = true;
};

class Scope;

/// How a call is computed.
class Kernel {
 public:
  /// For CASE and its like, which choose the rows that each argument is evaluated for.
  using Control = std::function<Column(const Expr& call, Scope& scope)>;

  KernelTraits traits;
  Compute compute;
  Control control;  ///< Instead of `compute`.
};

/// A call whose arguments suit its kernel. Calls that are alike in all but the kernel must have
/// the same value. Constant arguments become literals, unless they fail.
ExprPtr MakeCall(std::string name, TypePtr type, Exprs args, Kernel kernel,
                 std::string detail = "");

/// The value as a literal if it is constant and does not fail; or else as it is.
ExprPtr FoldedIfPossible(const ExprPtr& value);

/// Whether the traits of some call in the expression say so.
bool RunsUserCode(const Expr& expr);
bool IsDeterministic(const Expr& expr);

/// A column of one row, `rows` times; any other as it is.
Column Broadcast(const Column& column, int64_t rows);

/// Text as codes, with each distinct value once in the dictionary.
Column Recoded(const Column& text);

/// A literal of a type that is held as a whole number.
ExprPtr WholeLiteral(__int128_t value, TypePtr type);

/// 1 where both are; an absent validity is all 1.
Buffer BothValid(const Buffer& a, const Buffer& b);

/// Makes a row of a column that is being built NULL.
inline void SetNull(Column& column, int64_t row) {
  if (!column.validity) column.validity = Buffer::Filled(column.size, 1);
  column.valid()[row] = 0;
}

}  // namespace riffle
