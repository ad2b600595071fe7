#include <map>
#include <set>

#include <arrow/type.h>

#include "expr/call.h"
#include "expr/kernel.h"
#include "io/dataset.h"
#include "plan/optimizer/rules.h"
#include "plan/optimizer/simplify.h"
#include "plan/optimizer/terms.h"
#include "plan/optimizer/uses.h"

namespace riffle::optimizer {
namespace {

/// A relation, and the id of each of the plan's columns.
struct Table {
  RelationPtr relation;
  Ids ids;
};

class Reader {
 public:
  Reader(Query& query, const Plan& root) : query_(query), uses_(root) {}

  Table Read(const PlanPtr& plan) {
    const Plan* first = uses_.FirstLike(*plan);
    if (const auto known = shared_.find(first); known != shared_.end()) {
      Renaming renaming;
      Table use = {query_.Copy(known->second.relation, renaming), known->second.ids};
      for (Id& id : use.ids) id = renaming.at(id);
      return use;
    }
    Table table = std::visit([&](const auto& node) { return Read(node, plan); }, plan->node);
    // Operators may read their input twice, and rely on getting the same rows.
    const bool is_pinned = std::exchange(needs_pinning_, false);
    const bool is_repeated = uses_.IsRepeated(*plan) && !table.relation->inputs.empty();
    if ((is_pinned || is_repeated) && table.relation->outer.empty()) {
      table.relation = query_.Share(table.relation, SetOf(table.ids));
      table.relation->shared->is_pinned = is_pinned;
      shared_[first] = table;
    }
    return table;
  }

 private:
  /// New ids for the plan's columns from `first` on.
  Ids NewColumns(const Plan& plan, int first = 0) {
    Ids ids;
    for (int i = first; i < plan.schema->num_fields(); ++i) {
      ids.push_back(query_.NewColumn(plan.schema->field(i)));
    }
    return ids;
  }

  /// Takes `step` with the columns that the plan adds to the input's.
  Table Extend(const Table& input, Relation step, const Plan& plan) {
    step.inputs.insert(step.inputs.begin(), input.relation);
    step.made = NewColumns(plan, input.ids.size());
    Ids ids = Concat(input.ids, step.made);
    return {Make(std::move(step)), std::move(ids)};
  }

  ExprPtr Translate(const ExprPtr& expr, const Ids& ids) const {
    needs_pinning_ |= !IsDeterministic(*expr);
    ExprPtr simple = Simplify(Rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
      if (part->kind == Expr::kColumn) return query_.Ref(ids[part->index]);
      if (part->kind != Expr::kOuterColumn) return nullptr;
      return query_.Ref(enclosing_[enclosing_.size() - part->depth][part->index]);
    }));
    if (not_unequal_.empty()) return simple;
    // As in Spark, IN and NOT IN are each false where the standard makes them NULL.
    return Rewrite(simple, [&](const ExprPtr& part) -> ExprPtr {
      if (!IsCall(*part, "not") || part->args[0]->kind != Expr::kColumn) return nullptr;
      return query_.Renamed(part, not_unequal_);
    });
  }
  Exprs Translate(Exprs exprs, const Ids& ids) const {
    for (ExprPtr& expr : exprs) expr = Translate(expr, ids);
    return exprs;
  }
  Exprs Terms(const ExprPtr& condition, const Ids& ids) const {
    return condition ? TermsOf(Translate(condition, ids)) : Exprs{};
  }
  static Ids Translate(std::vector<int> columns, const Ids& ids) {
    for (int& column : columns) column = ids[column];
    return columns;
  }
  static std::vector<SortKey> Translate(std::vector<SortKey> keys, const Ids& ids) {
    for (SortKey& key : keys) key.column = ids[key.column];
    return keys;
  }
  std::vector<WindowCall> Translate(std::vector<WindowCall> calls, const Ids& ids) const {
    Relation holder{.calls = std::move(calls)};
    ForEachExpr(holder, [&](ExprPtr& expr) { expr = Translate(expr, ids); });
    return holder.calls;
  }

  /// Gives ids to translated values, which are the first columns of `plan`.
  Table Project(const RelationPtr& input, const Exprs& values, const Plan& plan) {
    Ids ids;
    Ids made;
    Exprs computed;
    for (const ExprPtr& value : values) {
      if (value->kind == Expr::kColumn && Has(input->columns, value->index)) {
        if (!stored_.contains(value->index)) {
          query_.SetField(value->index, plan.schema->field(ids.size()));
        }
        ids.push_back(value->index);
        continue;
      }
      made.push_back(query_.NewColumn(plan.schema->field(ids.size())));
      ids.push_back(made.back());
      computed.push_back(value);
    }
    return {Compute(input, std::move(made), std::move(computed)), std::move(ids)};
  }

  Table Leaf(const PlanPtr& plan, const Ids& ids, std::vector<int> places) {
    stored_.insert(ids.begin(), ids.end());
    return {
        Make({.kind = Relation::kTable, .made = ids, .origin = plan, .places = std::move(places)}),
        ids};
  }

  template <class Node>
  Table Read(const Node& /*node*/, const PlanPtr& plan) {
    static_assert(!requires(Node node) { node.input; });
    return Leaf(plan, NewColumns(*plan), FirstIndices(plan->schema->num_fields()));
  }

  Table Read(const ScanNode& node, const PlanPtr& plan) {
    const Ids given = NewColumns(*plan);
    Ids ids = given;
    std::vector<int> places = node.columns;
    Ids by_place(node.dataset->PlaceOf(kHiddenColumns) + node.dataset->members.fields.size());
    for (const int place : node.filter ? IdsOf(node.filter) : IdSet{}) {
      if (PlaceOf(places, place) == places.size()) {
        places.push_back(place);
        ids.push_back(query_.NewColumn(node.dataset->FieldAt(place)));
      }
      by_place[place] = ids[PlaceOf(places, place)];
    }
    return {Filter(Leaf(plan, ids, places).relation, Terms(node.filter, by_place)), given};
  }

  Table Read(const FilterNode& node, const PlanPtr& /*plan*/) {
    const auto [input, ids] = Read(node.input);
    return {Filter(input, Terms(node.condition, ids)), ids};
  }

  Table Read(const ProjectNode& node, const PlanPtr& plan) {
    const auto [input, ids] = Read(node.input);
    return Project(input, Translate(node.columns, ids), *plan);
  }

  Table Read(const NumberRowsNode& node, const PlanPtr& plan) {
    return Extend(Read(node.input), {.kind = Relation::kNumberRows}, *plan);
  }

  Table Read(const ExplodeNode& node, const PlanPtr& plan) {
    const Table input = Read(node.input);
    return Extend(input,
                  {.kind = Relation::kExplode,
                   .exprs = Translate(node.generator.args, input.ids),
                   .origin = plan},
                  *plan);
  }

  /// Nothing is known of the function, so its input is optimized apart.
  Table Read(const MapBatchesNode& node, const PlanPtr& plan) {
    needs_pinning_ = !node.is_deterministic || uses_.IsRepeated(*plan);
    return Leaf(plan, NewColumns(*plan), FirstIndices(plan->schema->num_fields()));
  }

  Table Read(const ExpandNode& node, const PlanPtr& plan) {
    const Table input = Read(node.input);
    Relation step{.kind = Relation::kExpand, .inputs = {input.relation}};
    step.variants.resize(node.projections.size());
    Ids ids;
    for (int i = 0; i < plan->schema->num_fields(); ++i) {
      const ExprPtr& first = node.projections[0][i];
      if (first->kind == Expr::kColumn &&
          std::ranges::all_of(node.projections,
                              [&](const Exprs& row) { return Same(*row[i], *first); })) {
        ids.push_back(input.ids[first->index]);
        continue;
      }
      step.made.push_back(query_.NewColumn(plan->schema->field(i)));
      ids.push_back(step.made.back());
      for (size_t row = 0; row < step.variants.size(); ++row) {
        step.variants[row].push_back(Translate(node.projections[row][i], input.ids));
      }
    }
    return {Make(std::move(step)), ids};
  }

  Table Read(const AggregateNode& node, const PlanPtr& plan) {
    const Table input = Read(node.input);
    const Table keyed = Project(input.relation, Translate(node.keys, input.ids), *plan);
    std::vector<WindowCall> calls;
    for (const AggregateCall& call : node.calls) calls.push_back({call});
    Ids keys;
    for (const Id id : keyed.ids) {
      if (PlaceOf(keys, id) == keys.size()) keys.push_back(id);
    }
    return Extend(keyed,
                  {.kind = Relation::kAggregate,
                   .keys = std::move(keys),
                   .calls = Translate(std::move(calls), input.ids)},
                  *plan);
  }

  Table Read(const WindowNode& node, const PlanPtr& plan) {
    const Table input = Read(node.input);
    return Extend(input,
                  {.kind = Relation::kWindow,
                   .keys = Translate(node.partition, input.ids),
                   .order = Translate(node.order, input.ids),
                   .calls = Translate(node.calls, input.ids)},
                  *plan);
  }

  Table Read(const SortNode& node, const PlanPtr& plan) {
    const Table input = Read(node.input);
    return Extend(input, {.kind = Relation::kSort, .order = Translate(node.keys, input.ids)},
                  *plan);
  }

  Table Read(const TopNode& node, const PlanPtr& /*plan*/) {
    const auto [input, ids] = Read(node.input);
    return {Limit(input, node.rows, Translate(node.keys, ids)), ids};
  }

  Table Read(const LimitNode& node, const PlanPtr& plan) {
    return Extend(Read(node.input),
                  {.kind = Relation::kLimit, .limit = node.rows, .offset = node.offset}, *plan);
  }

  Table Read(const RepartitionNode& node, const PlanPtr& plan) {
    const Table input = Read(node.input);
    return Extend(input,
                  {.kind = Relation::kRepartition,
                   .keys = Translate(node.columns, input.ids),
                   .order = Translate(node.order_within, input.ids),
                   .origin = plan},
                  *plan);
  }

  Table Read(const SharedNode& node, const PlanPtr& /*plan*/) { return Read(node.input); }

  Table Read(const JoinNode& node, const PlanPtr& plan) {
    constexpr std::array kMatches = {Match::kInner, Match::kLeft, Match::kLeft, Match::kFull,
                                     Match::kSemi,  Match::kAnti, Match::kInner};
    const JoinSpec& spec = node.spec;
    const BySide<Table> sides = {Read(node.inputs[kLeft]), Read(node.inputs[kRight])};
    const auto column = [&](Side side, int place, const TypePtr& type) {
      return CastTo(query_.Ref(sides[side].ids[place]), type);
    };
    Relation step{.kind = Relation::kJoin,
                  .inputs = {sides[kLeft].relation, sides[kRight].relation},
                  .exprs = Terms(spec.condition, Concat(sides[kLeft].ids, sides[kRight].ids)),
                  .match = spec.marks ? Match::kMark : kMatches[static_cast<int>(spec.type)],
                  .hint = {spec.strategy, spec.hinted_side}};
    for (const auto& [columns, type, nulls_match] : spec.keys) {
      step.exprs.push_back(
          Call(nulls_match ? "<=>" : "=",
               {column(kLeft, columns[kLeft], type), column(kRight, columns[kRight], type)}));
    }
    if (spec.type == JoinType::kRight) {
      std::swap(step.inputs[kLeft], step.inputs[kRight]);
      if (step.hint.side) step.hint.side = Other(*step.hint.side);
    }
    if (spec.marks) step.made = {query_.NewColumn("found", arrow::boolean())};

    Exprs values;
    for (const JoinSpec::Output& output : spec.outputs) {
      const TypePtr& type = plan->schema->field(values.size())->type();
      Exprs present;
      for (const Side side : kSides) {
        if (output[side] >= 0) present.push_back(column(side, output[side], type));
      }
      if (present.empty()) present.push_back(query_.Ref(step.made[0]));
      values.push_back(present.size() == 1 ? present[0] : Call("coalesce", present));
    }
    return Project(Make(std::move(step)), values, *plan);
  }

  Table Read(const SubqueryNode& node, const PlanPtr& plan) {
    const Table input = Read(node.input);
    enclosing_.push_back(input.ids);
    const Table inner = Read(node.subquery);
    enclosing_.pop_back();
    Relation step{.kind = Relation::kSubquery,
                  .inputs = {input.relation, inner.relation},
                  .exprs = Translate(node.needles, input.ids),
                  .subquery = node.kind};
    if (step.IsLateral()) return {Make(std::move(step)), Concat(input.ids, inner.ids)};
    if (node.kind != SubqueryNode::kExists) step.keys = inner.ids;
    step.made = NewColumns(*plan, input.ids.size());
    Ids ids = Concat(input.ids, step.made);
    if (node.kind == SubqueryNode::kIn) {
      step.made.push_back(query_.NewColumn("possible", arrow::boolean()));
      not_unequal_[step.made[0]] = step.made[1];
    }
    return {Make(std::move(step)), std::move(ids)};
  }

  Table Read(const UnionNode& node, const PlanPtr& plan) {
    Relation step{.kind = Relation::kUnion};
    for (const PlanPtr& branch : node.inputs) {
      const auto [input, ids] = Read(branch);
      if (input->kind == Relation::kUnion && input->made == ids) {
        step.inputs = Concat(std::move(step.inputs), input->inputs);
        step.variants = Concat(std::move(step.variants), input->variants);
      } else {
        step.inputs.push_back(input);
        step.variants.push_back(query_.Refs(ids));
      }
    }
    const Ids ids = NewColumns(*plan);
    step.made = ids;
    return {Make(std::move(step)), ids};
  }

  Query& query_;
  Uses uses_;
  std::map<const Plan*, Table> shared_;
  std::set<Id> stored_;  ///< These keep their names; computed columns take their aliases.
  std::vector<Ids> enclosing_;
  Renaming not_unequal_;                ///< From the first column that an IN makes to the second.
  mutable bool needs_pinning_ = false;  ///< Of the node being read, once its inputs have been.
};

}  // namespace

Query FromPlan(const PlanPtr& plan) {
  Query query;
  auto [root, outputs] = Reader(query, *plan).Read(plan);
  query.root = std::move(root);
  query.outputs = std::move(outputs);
  return query;
}

}  // namespace riffle::optimizer
