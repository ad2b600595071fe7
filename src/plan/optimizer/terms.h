#pragma once

#include "plan/optimizer/relation.h"

// What rules need to know of expressions. A term is a part of an AND.

namespace riffle::optimizer {

/// The most parts that an expression may get by having others put into it.
constexpr int kMaxGrownParts = 200;

void AddColumns(const Expr& expr, Ids& ids);
IdSet IdsOf(const ExprPtr& expr);
int CountParts(const Expr& expr);

/// Replaces each column for which `replace` gives an expression.
ExprPtr ReplaceColumns(const ExprPtr& expr, const std::function<ExprPtr(Id)>& replace);

/// Puts values[i] in the place of ids[i].
ExprPtr ReplaceColumns(const ExprPtr& expr, const Ids& ids, const Exprs& values);

bool Contains(const Exprs& exprs, const Expr& expr);
Exprs WithoutRepeats(const Exprs& exprs);

bool IsNullLiteral(const Expr& expr);
bool IsBoolLiteral(const Expr& expr, bool value);

/// Whether it is = or <=>.
bool IsEquality(const Expr& term);
bool IsComparison(const Expr& term);

/// Whether it is an equality of two columns of one type.
bool EquatesColumns(const Expr& term);

/// The operands of an equality that can be a key of a join of these columns, the left's first.
std::optional<BySide<ExprPtr>> AsKey(const ExprPtr& term, const IdSet& left, const IdSet& right);

/// Whether it can fail in a way that queries guard against, as a division or a cast from text can.
/// Overflow alone does not count, or no arithmetic could move.
bool NeedsGuard(const Expr& expr);

/// The columns in which a NULL makes the value NULL.
IdSet StrictColumns(const Expr& expr);

/// The columns in which a NULL keeps the term from being true.
IdSet RejectedNulls(const Expr& term);

}  // namespace riffle::optimizer
