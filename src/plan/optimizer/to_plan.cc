#include <map>

#include <arrow/type.h>

#include "expr/call.h"
#include "plan/builders.h"
#include "plan/optimizer/rules.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

/// A plan, and the id of each of its columns; -1 for one that nothing reads.
struct Placed {
  PlanPtr plan;
  Ids ids;
};

/// Turns ids into places.
class Places {
 public:
  explicit Places(const Ids& ids) {
    for (size_t i = 0; i < ids.size(); ++i) places_.emplace(ids[i], i);
  }

  int operator()(Id id) const { return places_.at(id); }
  ExprPtr operator()(const ExprPtr& expr) const {
    return Rewrite(expr, [&](const ExprPtr& part) {
      return part->kind == Expr::kColumn ? ColumnRef(places_.at(part->index), part->type) : nullptr;
    });
  }
  SortKey operator()(SortKey key) const {
    key.column = places_.at(key.column);
    return key;
  }
  template <class T>
  std::vector<T> operator()(std::vector<T> items) const {
    for (T& item : items) item = (*this)(item);
    return items;
  }
  std::vector<WindowCall> operator()(std::vector<WindowCall> calls) const {
    Relation holder{.calls = std::move(calls)};
    ForEachExpr(holder, [&](ExprPtr& expr) { expr = (*this)(expr); });
    return holder.calls;
  }

  void Add(Id id, int place) { places_[id] = place; }

 private:
  std::unordered_map<Id, int> places_;
};

class Writer {
 public:
  explicit Writer(const Query& query) : query_(query) {}

  /// Exactly these columns under these names. A last sort or repartition stays last if it can.
  PlanPtr WriteResult(const RelationPtr& root, const Ids& ids, const Plan& original) {
    const bool reorders = root->kind == Relation::kSort || root->kind == Relation::kRepartition;
    if (reorders && Within(root->reads, SetOf(ids))) {
      return Reorder(*root, {WriteResult(root->input(), ids, original), ids}).plan;
    }
    PlanPtr plan = Exactly(*root, ids).plan;
    if (plan->schema->Equals(original.schema)) return plan;
    const auto* project = plan->As<ProjectNode>();
    return std::make_shared<Plan>(project ? *project : ProjectNode{plan, AllColumns(*plan)},
                                  original.schema, plan->name);
  }

 private:
  SchemaPtr SchemaOf(const Ids& ids) const {
    arrow::FieldVector fields;
    for (const Id id : ids) fields.push_back(query_.FieldOf(id));
    return arrow::schema(std::move(fields));
  }

  template <class Node>
  Placed Giving(Node node, const Ids& ids, const std::string& name) const {
    return {std::make_shared<Plan>(std::move(node), SchemaOf(ids), name), ids};
  }

  template <class Node>
  Placed Adding(Node node, const Placed& input, const Ids& made) const {
    return {std::make_shared<Plan>(
                std::move(node),
                arrow::schema(Concat(input.plan->schema->fields(), SchemaOf(made)->fields())),
                input.plan->name),
            Concat(input.ids, made)};
  }

  /// Only these columns, in this order.
  Placed Exactly(const Relation& step, const Ids& wanted) {
    const IdSet each_once = SetOf(wanted);
    const bool fits = each_once.size() == wanted.size() || step.kind == Relation::kCompute;
    Placed all = Write(step, fits ? wanted : each_once);
    if (all.ids == wanted) return all;
    return Giving(ProjectNode{all.plan, Places(all.ids)(query_.Refs(wanted))}, wanted,
                  all.plan->name);
  }

  /// Only these columns, for a step that stores or sends its input.
  Placed Narrow(const Relation& step, const IdSet& wanted) {
    Placed all = Write(step, wanted);
    if (all.ids.size() == wanted.size()) return all;
    return Giving(ProjectNode{all.plan, Places(all.ids)(query_.Refs(wanted))}, wanted,
                  all.plan->name);
  }

  /// At least these columns; just these, in this order, where that costs nothing.
  Placed Write(const Relation& step, const Ids& wanted) {
    switch (step.kind) {
      case Relation::kTable:
        return step.origin->As<ScanNode>() ? WriteScan(step, {}, wanted) : Leaf(step, step.origin);
      case Relation::kShared:
        return WriteShared(step);
      case Relation::kEmpty:
        return Giving(ValuesNode{Batch::Empty(TypesOf(*SchemaOf(wanted)))}, wanted, "no rows");
      case Relation::kFilter:
        return WriteFilter(step, wanted);
      case Relation::kJoin:
        return WriteJoin(step, wanted);
      case Relation::kUnion:
        return WriteUnion(step, wanted);
      default:
        const IdSet needed = Plus(Common(SetOf(wanted), step.input()->columns), step.reads);
        const bool streams = step.kind == Relation::kCompute || step.kind == Relation::kExpand ||
                             step.kind == Relation::kAggregate;
        return WriteOver(streams ? Write(*step.input(), needed) : Narrow(*step.input(), needed),
                         step, wanted);
    }
  }

  [[gnu::noinline]] Placed WriteOver(const Placed& input, const Relation& step, const Ids& wanted) {
    const Places place(input.ids);
    const std::string& name = input.plan->name;
    const Places made(step.made);
    const auto values_from = [&](const Exprs& computed) {
      Exprs values;
      for (const Id id : wanted) {
        values.push_back(Has(step.input()->columns, id) ? query_.Ref(id) : computed[made(id)]);
      }
      return place(std::move(values));
    };
    switch (step.kind) {
      case Relation::kCompute:
        return Giving(ProjectNode{input.plan, values_from(step.exprs)}, wanted, name);
      case Relation::kExpand: {
        ExpandNode node{input.plan};
        for (const Exprs& row : step.variants) node.projections.push_back(values_from(row));
        return Giving(std::move(node), wanted, name);
      }
      case Relation::kNumberRows:
        return Adding(NumberRowsNode{input.plan}, input, step.made);
      case Relation::kExplode: {
        ExplodeNode node{input.plan, step.origin->As<ExplodeNode>()->generator};
        node.generator.args = place(step.exprs);
        return Adding(std::move(node), input, step.made);
      }
      case Relation::kAggregate: {
        AggregateNode node{input.plan, place(query_.Refs(step.keys))};
        for (const WindowCall& call : place(step.calls)) node.calls.push_back(call.call);
        return Giving(std::move(node), Concat(step.keys, step.made), name);
      }
      case Relation::kWindow:
        return Adding(
            WindowNode{input.plan, place(step.keys), place(step.order), place(step.calls)}, input,
            step.made);
      case Relation::kLimit:
        return WriteLimit(step, input);
      default:
        return Reorder(step, input);
    }
  }

  static Placed Reorder(const Relation& step, const Placed& input) {
    const Places place(input.ids);
    if (step.kind == Relation::kSort) {
      return {PlanSameColumns(SortNode{input.plan, place(step.order)}), input.ids};
    }
    return {PlanSameColumns(RepartitionNode{input.plan, step.origin->As<RepartitionNode>()->parts,
                                            place(step.keys), place(step.order)}),
            input.ids};
  }

  static Placed WriteLimit(const Relation& step, Placed rows) {
    if (!step.order.empty()) {
      rows.plan = PlanSameColumns(
          TopNode{rows.plan, Places(rows.ids)(step.order), step.limit + step.offset});
    }
    if (step.order.empty() || step.offset > 0) {
      rows.plan = PlanSameColumns(LimitNode{rows.plan, step.limit, step.offset});
    }
    return rows;
  }

  static Placed Leaf(const Relation& step, const PlanPtr& plan) {
    Ids ids(plan->schema->num_fields(), -1);
    for (size_t i = 0; i < step.made.size(); ++i) ids[step.places[i]] = step.made[i];
    return {plan, ids};
  }

  Placed WriteShared(const Relation& step) {
    const Shared& part = *step.shared;
    const Ids kept = Common(part.columns, part.body->columns);
    PlanPtr& plan = shared_[&part];
    if (!plan) plan = PlanSameColumns(SharedNode{Exactly(*part.body, kept).plan});
    Relation use = step;
    const Places place(kept);
    for (int& column : use.places) column = place(part.columns[column]);
    return Leaf(use, plan);
  }

  Placed WriteScan(const Relation& table, const Exprs& terms, const Ids& wanted) const {
    Places place({});
    for (size_t i = 0; i < table.made.size(); ++i) place.Add(table.made[i], table.places[i]);
    return Giving(
        ScanNode{table.origin->As<ScanNode>()->dataset, place(wanted), Conjunction(place(terms))},
        wanted, table.origin->name);
  }

  Placed WriteFilter(const Relation& step, const Ids& wanted) {
    const Relation& below = *step.input();
    if (below.kind == Relation::kTable && below.origin->As<ScanNode>()) {
      return WriteScan(below, step.exprs, wanted);
    }
    return Filtered(Write(below, Plus(SetOf(wanted), step.reads)), step.exprs);
  }

  static Placed Filtered(const Placed& input, const Exprs& terms) {
    return {PlanFilter(input.plan, Conjunction(Places(input.ids)(terms))), input.ids};
  }

  Placed WriteJoin(const Relation& step, const Ids& wanted) {
    const IdSet needed = Plus(SetOf(wanted), step.reads);
    const auto side = [&](const RelationPtr& input) {
      return Narrow(*input, Common(needed, input->columns));
    };
    return JoinOver({side(step.inputs[kLeft]), side(step.inputs[kRight])}, step, wanted);
  }

  [[gnu::noinline]] Placed JoinOver(const BySide<Placed>& sides, const Relation& step,
                                    const Ids& wanted) const {
    constexpr std::array kTypes = {JoinType::kInner, JoinType::kLeft, JoinType::kFull,
                                   JoinType::kSemi,  JoinType::kAnti, JoinType::kSemi};
    const BySide<Places> place = {Places(sides[kLeft].ids), Places(sides[kRight].ids)};
    JoinSpec spec{.type = kTypes[static_cast<int>(step.match)],
                  .strategy = step.hint.strategy,
                  .inputs = {sides[kLeft].plan->schema, sides[kRight].plan->schema},
                  .schema = SchemaOf(wanted),
                  .hinted_side = step.hint.side};
    spec.marks = step.match == Match::kMark;
    Exprs rest;
    for (const ExprPtr& term : step.exprs) {
      const auto key = AsKey(term, step.inputs[kLeft]->columns, step.inputs[kRight]->columns);
      if (key && EquatesColumns(*term)) {
        spec.keys.push_back(
            {{place[kLeft]((*key)[kLeft]->index), place[kRight]((*key)[kRight]->index)},
             (*key)[kLeft]->type,
             term->name == "<=>"});
      } else {
        rest.push_back(term);
      }
    }
    spec.condition = Conjunction(Places(Concat(sides[kLeft].ids, sides[kRight].ids))(rest));
    if (step.match == Match::kInner && step.exprs.empty()) spec.type = JoinType::kCross;
    for (const Id id : wanted) {
      JoinSpec::Output& output = spec.outputs.emplace_back(JoinSpec::Output{-1, -1});
      for (const Side side : kSides) {
        if (Has(step.inputs[side]->columns, id)) output[side] = place[side](id);
      }
    }
    return {PlanJoin({sides[kLeft].plan, sides[kRight].plan}, std::move(spec)), wanted};
  }

  Placed WriteUnion(const Relation& step, const Ids& wanted) {
    const std::vector<int> places = Places(step.made)(wanted);
    UnionNode node;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      Ids ids;
      for (const int place : places) ids.push_back(step.variants[i][place]->index);
      node.inputs.push_back(Exactly(*step.inputs[i], ids).plan);
    }
    return Giving(std::move(node), wanted, "the union");
  }

  const Query& query_;
  std::map<const Shared*, PlanPtr> shared_;
};

}  // namespace

PlanPtr ToPlan(const Query& query, const Plan& original) {
  return Writer(query).WriteResult(query.root, query.outputs, original);
}

}  // namespace riffle::optimizer
