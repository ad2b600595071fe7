#pragma once

#include <string>
#include <vector>

#include "expr/expression.h"

// Builds typed expressions by Spark's ANSI rules. An Error says what is wrong; the caller adds
// where.

namespace riffle {

/// Resolves a scalar function by its lower-case name, and casts the arguments to suit it.
/// Syntax has these names:
///   + - * / div % negative positive & | ^ ~ = < <= > >= <=> not isnull isnotnull
///   and, or        two or more arguments
///   in             (value, candidate...)
///   case           (condition, result, ... [, otherwise])
///   like, ilike    (text, pattern [, escape]); rlike
///   []             (array or map, index from 0 or key)
///   .              (struct or array of structs, the member's name as a literal)
///   named_struct   also for struct(...) and (a, b)
///   extract, timestampadd, timestampdiff     with the unit first, as a text literal
///   random_at      (seed, row number): rand()
ExprPtr Call(const std::string& name, Exprs args);

enum class CastMode { kAnsi, kTry };

/// Gives `value` itself if it has that type.
ExprPtr CastTo(const ExprPtr& value, const TypePtr& type, CastMode mode = CastMode::kAnsi);

/// The type that both become in a UNION, CASE or VALUES; null if there is none.
TypePtr WiderType(const TypePtr& a, const TypePtr& b);

/// 1, 1L, 1.50, 1e3, -2BD...
ExprPtr NumberLiteral(std::string_view spelling);

/// What follows INTERVAL: "1 day 2 hours"; or "1-2" with the units "year" and "month".
ExprPtr IntervalLiteral(std::string_view text, const std::string& from_unit = "",
                        const std::string& to_unit = "");

/// The value of a constant expression, as a literal.
ExprPtr Fold(const ExprPtr& constant);

/// Whether some row could make it raise an error, so that it must not see rows that it did not.
bool CanFail(const Expr& expr);

/// Whether NULL in any argument of this call makes it NULL.
bool PropagatesNull(const Expr& call);

/// An entry of SHOW FUNCTIONS and docs/functions.md.
struct FunctionSummary {
  enum Kind { kScalar, kAggregate, kWindow, kGenerator };

  std::string name;
  Kind kind;
  std::string family;
  std::string usage;    ///< "substr(text, position [, length])"
  std::string meaning;  ///< One sentence.
};

/// Functions of all kinds, by name.
const std::vector<FunctionSummary>& AllFunctions();

/// Whether a function of any kind has this name, listed or not.
bool IsBuiltIn(const std::string& name);

}  // namespace riffle
