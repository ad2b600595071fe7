#pragma once

#include "plan/optimizer/relation.h"

namespace riffle::optimizer {

/// The values that a column's rows are drawn from. Only filters on the column itself narrow it.
struct Spread {
  double values = 1;
  bool is_known = false;  ///< If not, `values` is only a bound.
  double null_share = 0.05;
  std::optional<std::pair<double, double>> range;
  const Relation* table = nullptr;  ///< The step that makes the column.
};

/// Of a plan without inputs, before any filter.
int64_t TableRows(const Plan& table);

/// How many values two columns that a join equates are drawn from.
Spread Combine(const Spread& a, const Spread& b);

/// Guesses from the tables' statistics. Collective if the query has a context.
class Estimator {
 public:
  explicit Estimator(const Query& query) : query_(query) {}

  /// At least 1.
  double Rows(const Relation& relation) const;

  /// The cost of computing it, where scanning a row of Parquet costs 1.
  double Work(const Relation& relation) const;

  Spread SpreadOf(const Relation& relation, Id id) const;
  Spread SpreadOf(const Relation& relation, const Expr& value) const;
  double Distinct(const Relation& relation, Id id) const;
  double BytesPerValue(const Relation& relation, Id id) const;

  /// The share of the rows, or of a join's pairs, that satisfy terms over the inputs of `step`.
  double Selectivity(const Relation& step, const Exprs& terms) const;

  /// The rows that a join gives for each left row.
  double Fanout(const Relation& join) const;

  /// By how much several keys between two tables match more often than if they were independent.
  double Dependence(const Relation& left_table, const Relation& right_table,
                    const std::vector<double>& key_values) const;

 private:
  double CountRows(const Relation& step) const;
  double CountGroups(const Relation& aggregate) const;
  Spread SpreadOfMade(const Relation& step, size_t place) const;

  const Query& query_;
};

}  // namespace riffle::optimizer
