#pragma once

#include "plan/optimizer/relation.h"

// Terms that follow from others, and can filter a join's input where those cannot.

namespace riffle::optimizer {

/// What the ORs among `terms` demand of `columns` alone.
Exprs ImpliedByOrs(const Exprs& terms, const IdSet& columns);

/// What holds of the columns of `to` that `join_terms` equate with those of `from`, if the rows of
/// `from` also satisfy `from_terms`.
Exprs ImpliedByEqualities(const Exprs& join_terms, const Relation& from, const Exprs& from_terms,
                          const Relation& to);

}  // namespace riffle::optimizer
