// Turns subqueries into joins, from the outside in, so that an outer query is never correlated.

#include <arrow/type.h>

#include "expr/call.h"
#include "plan/optimizer/correlation.h"
#include "plan/optimizer/in_subquery.h"
#include "plan/optimizer/properties.h"
#include "plan/optimizer/rules.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

/// The part of a subquery that decides whether it has rows.
RelationPtr ForExistence(RelationPtr step) {
  while (step->kind == Relation::kCompute || step->kind == Relation::kSort ||
         (step->kind == Relation::kAggregate && !step->keys.empty()) ||
         (step->kind == Relation::kLimit && step->limit > 0 && step->offset == 0)) {
    step = step->input();
  }
  return step;
}

class Decorrelator {
 public:
  explicit Decorrelator(Query& query) : query_(query) {}

  RelationPtr Run(const RelationPtr& step) {
    if (step->kind != Relation::kSubquery) {
      return MapInputs(step, [&](const RelationPtr& input) { return Run(input); });
    }
    const RelationPtr input = Run(step->input());
    return Sorted(Replace(*step, input), OrderOf(*input));
  }

 private:
  /// Joins lose the order of their rows.
  [[gnu::noinline]] static RelationPtr Sorted(const RelationPtr& rows, std::vector<SortKey> order) {
    if (order.empty()) return rows;
    return Make({.kind = Relation::kSort, .inputs = {rows}, .order = std::move(order)});
  }

  [[gnu::noinline]] RelationPtr Replace(const Relation& step, RelationPtr input) {
    const RelationPtr& subquery = step.inputs[kRight];
    switch (step.subquery) {
      case SubqueryNode::kScalar:
        return Scalar(step, input);
      case SubqueryNode::kExists: {
        auto [rows, terms] = Free(input, ForExistence(subquery));
        return Join(Match::kMark, input, terms.empty() ? Limit(rows, 1) : rows, terms, step.made);
      }
      case SubqueryNode::kIn: {
        Uncorrelated haystack = Free(input, subquery);
        return JoinForIn(query_, input, step, std::move(haystack));
      }
      default:
        return Lateral(input, subquery, step.subquery == SubqueryNode::kOuterLateral);
    }
  }

  Uncorrelated Free(RelationPtr& input, const RelationPtr& subquery) {
    auto freed = PullUpTerms(query_, subquery, subquery->outer);
    if (!freed) freed = JoinWithDomain(query_, input, subquery);
    return {Run(freed->rows), freed->terms};
  }

  RelationPtr Scalar(const Relation& step, const RelationPtr& input) {
    RelationPtr subquery = step.inputs[kRight];
    ExprPtr value = query_.Ref(step.keys[0]);
    if (!IsUnique(*subquery, {})) {
      if (subquery->outer.empty()) subquery = Limit(subquery, 2);
      const Ids made = {query_.NewColumn("count", arrow::int64()),
                        query_.NewColumn(query_.FieldOf(step.made[0]))};
      subquery = Make({.kind = Relation::kAggregate,
                       .inputs = {subquery},
                       .made = made,
                       .calls = {{ResolveAggregate({.name = "count"})},
                                 {ResolveAggregate({.name = "any_value", .args = {value}})}}});
      const ExprPtr error = Call(
          "raise_error", {TextLiteral("a subquery that is used as a value gave several rows")});
      value = CastTo(Call("case", {Call(">", {query_.Ref(made[0]), BigintLiteral(1)}), error,
                                   query_.Ref(made[1])}),
                     value->type);
    }
    return Lateral(input, Compute(subquery, step.made, {value}), true);
  }

  RelationPtr Lateral(RelationPtr input, const RelationPtr& subquery, bool keeps_all) {
    const Relation& step = *subquery;
    keeps_all = keeps_all && !HasExactlyOneRow(step);
    if (step.kind == Relation::kTable && step.made.empty() && HasExactlyOneRow(step)) return input;
    if (!keeps_all && !step.outer.empty()) {
      // A step that works row by row may as well follow the join.
      if (step.kind == Relation::kCompute || step.kind == Relation::kFilter ||
          step.kind == Relation::kExplode) {
        return WithInputs(subquery, {Lateral(input, step.input(), false)});
      }
      if (step.kind == Relation::kAggregate && step.keys.empty()) {
        return LateralTotals(input, step);
      }
    }
    const auto [rows, terms] = Free(input, subquery);
    return Join(keeps_all ? Match::kLeft : Match::kInner, input, rows, terms);
  }

  /// Joins an aggregate without keys, which has a row even where its input has none.
  [[gnu::noinline]] RelationPtr LateralTotals(RelationPtr input, Relation aggregate) {
    RelationPtr rows = aggregate.input();
    aggregate.keys = {query_.ColumnFor(rows, BoolLiteral(true))};
    aggregate.inputs = {rows};
    const Id stand_in = aggregate.keys[0];
    Uncorrelated groups = Free(input, Make(std::move(aggregate)));
    Relation grouped = *groups.rows;
    if (grouped.keys.size() > 1) std::erase(grouped.keys, stand_in);
    groups.rows = Make(std::move(grouped));
    return JoinGroups(query_, input, groups);
  }

  Query& query_;
};

}  // namespace

void Decorrelate(Query& query) {
  Decorrelator decorrelator(query);
  query.Apply([&](const RelationPtr& body) { return decorrelator.Run(body); });
}

}  // namespace riffle::optimizer
