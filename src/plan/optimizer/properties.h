#pragma once

#include "plan/optimizer/relation.h"

// What is certain about a relation's rows. For guesses, see estimator.h.

namespace riffle::optimizer {

/// Whether no two rows agree in all of `columns`. For none, whether there is at most one row.
bool IsUnique(const Relation& relation, const IdSet& columns);

/// Whether no left row of a join has two matches.
bool MatchesAtMostOne(const Relation& join);

bool HasExactlyOneRow(const Relation& relation);

bool MayBeNull(const Relation& relation, const Expr& value);

/// Whether an aggregate's result can depend on the order of its rows, rounding aside.
bool ObservesOrder(const AggregateCall& call);

/// Whether it has at most `max_steps` steps, and gives the same rows however it is planned.
bool CanRepeat(const Relation& relation, int max_steps);

/// The keys that the rows are sorted by; none if that is not known.
std::vector<SortKey> OrderOf(const Relation& relation);

}  // namespace riffle::optimizer
