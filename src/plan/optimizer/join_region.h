#pragma once

#include "plan/optimizer/relation.h"

namespace riffle::optimizer {

/// Neighbouring joins and filters, taken apart so that they can be put together in another order.
struct JoinRegion {
  struct Table {
    RelationPtr rows;
    RelationPtr attachment;  ///< The left, semi, anti or mark join whose right side it is, if any.
    JoinHint hint;
    int first_below = 0;  ///< The attachment's first table.
  };

  struct Term {
    ExprPtr expr;
    RelationPtr step;  ///< That it was in, which has the tables from `first` to before `end`.
    int first;
    int end;
  };

  /// Whether a region can start at this step.
  static bool StartsAt(const Relation& step);

  /// `prepare` is applied to each of the tables.
  static JoinRegion Of(const RelationPtr& top,
                       const std::function<RelationPtr(const RelationPtr&)>& prepare);

  std::vector<Table> tables;
  std::vector<Term> terms;            ///< From the bottom up.
  std::vector<RelationPtr> computes;  ///< That no term reads, and so can follow all joins.
};

}  // namespace riffle::optimizer
