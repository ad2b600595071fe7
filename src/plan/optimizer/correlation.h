#pragma once

#include "plan/optimizer/relation.h"

// Two ways to free a subquery of the columns of its outer query.

namespace riffle::optimizer {

/// An outer row's results are the rows of `rows` that satisfy `terms` with it.
struct Uncorrelated {
  RelationPtr rows;
  Exprs terms;
};

/// The cheap way: takes out the terms that read `outer`, if nothing else does and they can pass the
/// steps above them.
std::optional<Uncorrelated> PullUpTerms(Query& query, const RelationPtr& subquery,
                                        const IdSet& outer);

/// The way that always works: runs the subquery for all distinct values of the outer columns at
/// once. `input`, the outer query, comes to be shared.
Uncorrelated JoinWithDomain(Query& query, RelationPtr& input, const RelationPtr& subquery);

/// `step`, an aggregate, window or limit, over `input` and for each value of `keys` apart.
RelationPtr PerKey(Query& query, const Relation& step, const RelationPtr& input, const Ids& keys);

/// Left-joins the groups of an aggregate that had no keys, and gives a row without a group the
/// results for no rows, such as a count of 0.
RelationPtr JoinGroups(Query& query, const RelationPtr& input, const Uncorrelated& groups);

}  // namespace riffle::optimizer
