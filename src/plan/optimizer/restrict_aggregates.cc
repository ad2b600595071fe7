// Where a join will use few of an aggregate's groups, and a cheap part of the other side tells
// which, a semi join with a copy of that part drops the other groups' rows first.

#include <set>

#include "expr/call.h"
#include "plan/optimizer/estimator.h"
#include "plan/optimizer/properties.h"
#include "plan/optimizer/rules.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

constexpr int kMaxCopiedSteps = 12;
constexpr double kMaxShareOfKeys = 0.2;
constexpr double kMaxShareOfWork = 0.5;

/// A column of a step.
using Origin = std::pair<RelationPtr, Id>;

/// Adds the columns that have all the values of this one but NULL.
void AddSupersets(const RelationPtr& step, Id id, std::set<Id>& seen, std::vector<Origin>& found) {
  found.emplace_back(step, id);
  const auto follow = [&](Id next) {
    for (const RelationPtr& input : step->inputs) {
      if (Has(input->columns, next)) AddSupersets(input, next, seen, found);
    }
  };
  follow(id);
  if (!step->IsJoin(Match::kInner) && !step->IsJoin(Match::kSemi)) return;
  for (const ExprPtr& term : step->exprs) {
    if (!EquatesColumns(*term) || !Has(IdsOf(term), id)) continue;
    const Id other = term->args[term->args[0]->index == id ? 1 : 0]->index;
    if (seen.insert(other).second) follow(other);
  }
}

class Restricter {
 public:
  explicit Restricter(Query& query) : query_(query), estimator_(query) {}

  RelationPtr AtJoin(const RelationPtr& step) {
    if (step->kind != Relation::kJoin || step->match == Match::kFull) return step;
    std::vector<RelationPtr> inputs = step->inputs;
    for (const ExprPtr& term : step->exprs) {
      const auto key = AsKey(term, inputs[kLeft]->columns, inputs[kRight]->columns);
      if (!key || !EquatesColumns(*term) || term->name != "=") continue;
      for (const Side side : kSides) {
        if (side == kLeft && step->match != Match::kInner && step->match != Match::kSemi) continue;
        inputs[side] = Restrict(inputs[side], (*key)[side]->index,
                                {step->inputs[Other(side)], (*key)[Other(side)]->index});
      }
    }
    return WithInputs(step, std::move(inputs));
  }

 private:
  RelationPtr Restrict(const RelationPtr& step, Id key, const Origin& wanted) {
    if (step->inputs.empty() || !Has(step->input()->columns, key)) return step;
    if (step->kind == Relation::kFilter || step->kind == Relation::kCompute) {
      return WithInputs(step, {Restrict(step->input(), key, wanted)});
    }
    if (step->kind != Relation::kAggregate) return step;

    const RelationPtr& rows = step->input();
    std::set<Id> seen = {wanted.second};
    std::vector<Origin> sources;
    AddSupersets(wanted.first, wanted.second, seen, sources);
    const double max_work = kMaxShareOfWork * estimator_.Work(*rows);
    double fewest = kMaxShareOfKeys * estimator_.Distinct(*rows, key);
    const Origin* best = nullptr;
    for (const Origin& source : sources) {
      if (!CanRepeat(*source.first, kMaxCopiedSteps)) continue;
      const double keys = estimator_.Distinct(*source.first, source.second);
      if (keys > fewest || estimator_.Work(*source.first) > max_work) continue;
      fewest = keys;
      best = &source;
    }
    if (!best) return step;
    Renaming renaming;
    const RelationPtr copy = query_.Copy(best->first, renaming);
    const ExprPtr is_wanted = Call("=", query_.Refs({key, renaming.at(best->second)}));
    return WithInputs(step, {Join(Match::kSemi, rows, copy, {is_wanted})});
  }

  Query& query_;
  Estimator estimator_;
};

}  // namespace

void RestrictAggregates(Query& query) {
  Restricter restricter(query);
  query.Apply([&](const RelationPtr& body) {
    return MapUpwards(body, [&](const RelationPtr& step) { return restricter.AtJoin(step); });
  });
}

}  // namespace riffle::optimizer
