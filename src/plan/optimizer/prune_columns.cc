// Drops the columns that nothing reads, and the steps that only made those.

#include <map>

#include "plan/builders.h"
#include "plan/optimizer/merge_computes.h"
#include "plan/optimizer/properties.h"
#include "plan/optimizer/rules.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

template <class T>
void KeepPlaces(std::vector<T>& items, const std::vector<size_t>& places) {
  if (items.empty()) return;
  std::vector<T> kept;
  for (const size_t place : places) kept.push_back(std::move(items[place]));
  items = std::move(kept);
}

/// Whether the step gives each row of its first input once, and none of what it adds is needed.
bool IsIdle(const Relation& step, const IdSet& needed) {
  if (step.inputs.empty() || !Within(needed, step.input()->columns)) return false;
  switch (step.kind) {
    case Relation::kCompute:
    case Relation::kNumberRows:
    case Relation::kWindow:
      return true;
    case Relation::kExpand:
      return step.variants.size() == 1;
    case Relation::kSubquery:
      return !step.IsLateral();
    case Relation::kJoin:
      return step.match == Match::kMark || (step.match == Match::kLeft && MatchesAtMostOne(step));
    default:
      return false;
  }
}

[[gnu::noinline]] RelationPtr MakingOnly(const RelationPtr& step, const IdSet& needed) {
  if (step->kind == Relation::kExplode || step->kind == Relation::kSubquery) return step;
  std::vector<size_t> kept;
  for (size_t i = 0; i < step->made.size(); ++i) {
    if (Has(needed, step->made[i])) kept.push_back(i);
  }
  if (step->kind == Relation::kAggregate && step->keys.empty() && kept.empty()) {
    return Make({.kind = Relation::kTable, .origin = PlanOneRow()});
  }
  if (kept.size() == step->made.size()) return step;
  Relation less = *step;
  KeepPlaces(less.made, kept);
  KeepPlaces(less.places, kept);
  KeepPlaces(less.calls, kept);
  KeepPlaces(less.exprs, kept);
  for (Exprs& variant : less.variants) KeepPlaces(variant, kept);
  return Make(std::move(less));
}

class Pruner {
 public:
  RelationPtr Prune(RelationPtr step, const IdSet& needed) {
    while (IsIdle(*step, needed)) step = step->input();
    step = MakingOnly(step, needed);
    if (step->kind == Relation::kShared) {
      for (const int place : step->places) {
        read_[step->shared].push_back(step->shared->columns[place]);
      }
    }
    IdSet below = Plus(needed, step->reads);
    std::vector<RelationPtr> inputs = step->inputs;
    for (size_t i = inputs.size(); i-- > 0;) {
      const IdSet wanted = step->kind == Relation::kUnion ? ColumnsOf(step->variants[i])
                                                          : Common(below, inputs[i]->columns);
      inputs[i] = Prune(inputs[i], wanted);
      if (step->kind == Relation::kSubquery) below = Plus(below, inputs[i]->outer);
    }
    return MergeComputes(WithInputs(step, std::move(inputs)), needed);
  }

  IdSet ReadOf(const Shared* part) { return SetOf(read_[part]); }

 private:
  std::map<const Shared*, Ids> read_;
};

}  // namespace

void PruneColumns(Query& query) {
  Pruner pruner;
  query.root = pruner.Prune(query.root, SetOf(query.outputs));
  std::vector<Shared*> parts = query.SharedParts();
  std::ranges::reverse(parts);
  for (Shared* part : parts) {
    const IdSet read = pruner.ReadOf(part);
    part->body = pruner.Prune(part->body, read);
    for (Id& id : part->columns) id = Has(read, id) ? id : Shared::kUnread;
  }
}

}  // namespace riffle::optimizer
