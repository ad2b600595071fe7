#include "plan/optimizer/properties.h"

#include <set>

#include "expr/aggregate/aggregate_function.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

bool ColumnMayBeNull(const Relation& step, Id id) {
  if (step.kind == Relation::kFilter || step.IsJoin(Match::kInner) || step.IsJoin(Match::kSemi)) {
    for (const ExprPtr& term : step.exprs) {
      if (Has(RejectedNulls(*term), id)) return false;
    }
  }
  const Relation* input = InputWith(step, id);
  if (!input) {
    if (step.kind != Relation::kCompute) return true;
    const size_t place = PlaceOf(step.made, id);
    return place == step.made.size() || MayBeNull(*step.input(), *step.exprs[place]);
  }
  const bool is_padded =
      step.IsJoin(Match::kFull) || (input != step.input().get() && !step.IsJoin(Match::kInner));
  return is_padded || ColumnMayBeNull(*input, id);
}

bool IsExact(const WindowCall& use) {
  const AggregateCall& call = use.call;
  if (call.name == "count" || call.name == "min" || call.name == "max") return true;
  return (call.name == "sum" || call.name == "avg") && !HoldsFloats(*call.type);
}

bool CanRepeatWithin(const Relation& step, int& steps_left) {
  if (--steps_left < 0 || step.kind == Relation::kLimit || step.kind == Relation::kNumberRows ||
      step.kind == Relation::kWindow || !std::ranges::all_of(step.calls, IsExact)) {
    return false;
  }
  return std::ranges::all_of(
      step.inputs, [&](const RelationPtr& input) { return CanRepeatWithin(*input, steps_left); });
}

}  // namespace

bool IsUnique(const Relation& relation, const IdSet& columns) {
  switch (relation.kind) {
    case Relation::kEmpty:
      return true;
    case Relation::kTable:
      return HasExactlyOneRow(relation);
    case Relation::kAggregate:
      return Within(relation.keys, columns);
    case Relation::kLimit:
      return relation.limit <= 1 || IsUnique(*relation.input(), columns);
    case Relation::kJoin:
      return relation.match >= Match::kSemi && IsUnique(*relation.input(), columns);
    case Relation::kSubquery:
      return !relation.IsLateral() && IsUnique(*relation.input(), columns);
    case Relation::kShared: {
      Ids inside;
      for (size_t i = 0; i < relation.made.size(); ++i) {
        if (Has(columns, relation.made[i])) {
          inside.push_back(relation.shared->columns[relation.places[i]]);
        }
      }
      return IsUnique(*relation.shared->body, SetOf(inside));
    }
    case Relation::kExplode:
    case Relation::kExpand:
    case Relation::kUnion:
      return false;
    default:
      return IsUnique(*relation.input(), columns);
  }
}

bool MatchesAtMostOne(const Relation& join) {
  Ids fixed;
  for (const ExprPtr& term : join.exprs) {
    const auto key = AsKey(term, join.inputs[kLeft]->columns, join.inputs[kRight]->columns);
    if (key && (*key)[kRight]->kind == Expr::kColumn) fixed.push_back((*key)[kRight]->index);
  }
  return IsUnique(*join.inputs[kRight], SetOf(fixed));
}

bool HasExactlyOneRow(const Relation& relation) {
  switch (relation.kind) {
    case Relation::kTable: {
      const auto* values = relation.origin->As<ValuesNode>();
      return values && values->rows.rows == 1;
    }
    case Relation::kShared:
      return HasExactlyOneRow(*relation.shared->body);
    case Relation::kAggregate:
      return relation.keys.empty();
    case Relation::kSubquery:
      return !relation.IsLateral() && HasExactlyOneRow(*relation.input());
    case Relation::kCompute:
    case Relation::kSort:
      return HasExactlyOneRow(*relation.input());
    default:
      return false;
  }
}

bool MayBeNull(const Relation& relation, const Expr& value) {
  if (value.kind == Expr::kColumn) return ColumnMayBeNull(relation, value.index);
  return value.kind != Expr::kLiteral || value.value.IsNull(0);
}

bool ObservesOrder(const AggregateCall& call) {
  static const std::set<std::string> kObservers = {
      "any_value", "array_agg",  "collect_list", "collect_set", "first",  "first_value",
      "last",      "last_value", "listagg",      "max_by",      "min_by", "string_agg"};
  return kObservers.contains(call.name) ||
         (call.function && (call.function->traits & AggregateFunction::kIsUsers) != 0);
}

bool CanRepeat(const Relation& relation, int max_steps) {
  return CanRepeatWithin(relation, max_steps);
}

std::vector<SortKey> OrderOf(const Relation& relation) {
  const bool is_limit = relation.kind == Relation::kLimit;
  if (relation.kind == Relation::kSort || (is_limit && !relation.order.empty())) {
    return relation.order;
  }
  if (is_limit || relation.kind == Relation::kFilter || relation.kind == Relation::kCompute) {
    return OrderOf(*relation.input());
  }
  return {};
}

}  // namespace riffle::optimizer
