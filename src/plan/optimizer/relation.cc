#include "plan/optimizer/relation.h"

#include <set>

#include <arrow/type.h>

#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

IdSet ColumnsGiven(const Relation& relation) {
  IdSet made = SetOf(relation.made);
  if (relation.inputs.empty() || relation.kind == Relation::kUnion) return made;
  if (relation.kind == Relation::kAggregate) return Plus(SetOf(relation.keys), made);
  const bool has_right = relation.IsJoin(Match::kInner) || relation.IsJoin(Match::kLeft) ||
                         relation.IsJoin(Match::kFull) ||
                         (relation.kind == Relation::kSubquery && relation.IsLateral());
  return Plus(relation.input()->columns, has_right ? relation.inputs[kRight]->columns : made);
}

}  // namespace

Id Query::NewColumn(std::shared_ptr<arrow::Field> field) {
  refs_.push_back(ColumnRef(fields_.size(), field->type()));
  fields_.push_back(std::move(field));
  return fields_.size() - 1;
}

Id Query::NewColumn(const std::string& name, const TypePtr& type) {
  return NewColumn(arrow::field(name, type));
}

Ids Query::NewColumnsLike(const Ids& ids) {
  Ids fresh;
  for (const Id id : ids) fresh.push_back(NewColumn(fields_[id]));
  return fresh;
}

Exprs Query::Refs(const Ids& ids) const {
  Exprs refs;
  for (const Id id : ids) refs.push_back(refs_[id]);
  return refs;
}

Id Query::ColumnFor(RelationPtr& input, const ExprPtr& value) {
  if (value->kind == Expr::kColumn && Has(input->columns, value->index)) return value->index;
  const Id id = NewColumn("key", value->type);
  input = Compute(input, {id}, {value});
  return id;
}

RelationPtr Query::Share(const RelationPtr& body, const Ids& columns) {
  Renaming renaming;
  Shared& part = shared_.emplace_back(Shared{Copy(body, renaming)});
  for (const Id id : columns) part.columns.push_back(renaming.at(id));
  return Make({.kind = Relation::kShared,
               .made = columns,
               .shared = &part,
               .places = FirstIndices(columns.size())});
}

RelationPtr Query::Copy(const RelationPtr& relation, Renaming& renaming) {
  Relation copy = *relation;
  for (RelationPtr& input : copy.inputs) input = Copy(input, renaming);
  for (const Id id : copy.made) {
    if (!renaming.contains(id)) renaming[id] = NewColumn(fields_[id]);
  }
  return Make(Renamed(std::move(copy), renaming));
}

Relation Query::Renamed(Relation relation, const Renaming& renaming) const {
  const auto rename = [&](Id& id) {
    if (const auto found = renaming.find(id); found != renaming.end()) id = found->second;
  };
  std::ranges::for_each(relation.made, rename);
  std::ranges::for_each(relation.keys, rename);
  for (SortKey& key : relation.order) rename(key.column);
  ForEachExpr(relation, [&](ExprPtr& expr) { expr = Renamed(expr, renaming); });
  return relation;
}

ExprPtr Query::Renamed(const ExprPtr& expr, const Renaming& renaming) const {
  return ReplaceColumns(expr, [&](Id id) {
    const auto found = renaming.find(id);
    return found == renaming.end() ? nullptr : refs_[found->second];
  });
}

std::vector<Shared*> Query::SharedParts() const {
  std::vector<Shared*> parts;
  std::set<Shared*> seen;
  const std::function<void(const Relation&)> visit = [&](const Relation& step) {
    if (step.kind != Relation::kShared || !seen.insert(step.shared).second) return;
    ForEachStep(*step.shared->body, visit);
    parts.push_back(step.shared);
  };
  ForEachStep(*root, visit);
  return parts;
}

void Query::Apply(const std::function<RelationPtr(const RelationPtr&)>& rule) {
  for (Shared* part : SharedParts()) part->body = rule(part->body);
  root = rule(root);
}

RelationPtr Make(Relation relation) {
  Ids reads = relation.keys;
  for (const SortKey& key : relation.order) reads.push_back(key.column);
  ForEachExpr(relation, [&](const ExprPtr& expr) { AddColumns(*expr, reads); });
  relation.reads = SetOf(std::move(reads));
  relation.columns = ColumnsGiven(relation);
  relation.rows = -1;

  relation.outer = relation.kind == Relation::kUnion ? IdSet{} : relation.reads;
  for (const RelationPtr& input : relation.inputs) {
    relation.outer = Plus(relation.outer, input->outer);
  }
  for (const RelationPtr& input : relation.inputs) {
    relation.outer = Minus(std::move(relation.outer), input->columns);
  }
  return std::make_shared<Relation>(std::move(relation));
}

RelationPtr WithInputs(const RelationPtr& relation, std::vector<RelationPtr> inputs) {
  if (inputs == relation->inputs) return relation;
  Relation copy = *relation;
  copy.inputs = std::move(inputs);
  return Make(std::move(copy));
}

RelationPtr MapInputs(const RelationPtr& relation,
                      const std::function<RelationPtr(const RelationPtr&)>& change) {
  std::vector<RelationPtr> inputs = relation->inputs;
  for (RelationPtr& input : inputs) input = change(input);
  return WithInputs(relation, std::move(inputs));
}

RelationPtr MapUpwards(const RelationPtr& relation,
                       const std::function<RelationPtr(const RelationPtr&)>& change) {
  return change(
      MapInputs(relation, [&](const RelationPtr& input) { return MapUpwards(input, change); }));
}

void ForEachStep(const Relation& relation, const std::function<void(const Relation&)>& visit) {
  visit(relation);
  for (const RelationPtr& input : relation.inputs) ForEachStep(*input, visit);
}

void ForEachExpr(Relation& relation, const std::function<void(ExprPtr&)>& visit) {
  for (ExprPtr& expr : relation.exprs) visit(expr);
  for (Exprs& variant : relation.variants) {
    for (ExprPtr& expr : variant) visit(expr);
  }
  for (auto& [call, frame] : relation.calls) {
    for (ExprPtr& arg : call.args) visit(arg);
    for (AggregateCall::Order& by : call.within_group) visit(by.key);
    if (call.filter) visit(call.filter);
  }
}

const Relation* InputWith(const Relation& relation, Id id) {
  for (const RelationPtr& input : relation.inputs) {
    if (Has(input->columns, id)) return input.get();
  }
  return nullptr;
}

RelationPtr Empty(Ids columns) {
  return Make({.kind = Relation::kEmpty, .made = std::move(columns)});
}

RelationPtr Filter(const RelationPtr& input, const Exprs& terms) {
  if (terms.empty()) return input;
  const bool adds = input->kind == Relation::kFilter;
  return Make({.kind = Relation::kFilter,
               .inputs = {adds ? input->input() : input},
               .exprs = WithoutRepeats(adds ? Concat(input->exprs, terms) : terms)});
}

RelationPtr Compute(const RelationPtr& input, Ids made, Exprs values) {
  if (made.empty()) return input;
  return Make({.kind = Relation::kCompute,
               .inputs = {input},
               .made = std::move(made),
               .exprs = std::move(values)});
}

RelationPtr Join(Match match, RelationPtr left, RelationPtr right, const Exprs& terms, Ids mark) {
  return Make({.kind = Relation::kJoin,
               .inputs = {std::move(left), std::move(right)},
               .made = std::move(mark),
               .exprs = WithoutRepeats(terms),
               .match = match});
}

RelationPtr Distinct(RelationPtr input, IdSet keys) {
  if (keys.empty()) return Limit(std::move(input), 1);
  return Make(
      {.kind = Relation::kAggregate, .inputs = {std::move(input)}, .keys = std::move(keys)});
}

RelationPtr Limit(RelationPtr input, int64_t rows, std::vector<SortKey> order) {
  return Make({.kind = Relation::kLimit,
               .inputs = {std::move(input)},
               .order = std::move(order),
               .limit = rows});
}

}  // namespace riffle::optimizer
