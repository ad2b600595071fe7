// A join whose equalities are under an OR would try every pair. It becomes a join for each branch.

#include <arrow/type.h>

#include "expr/call.h"
#include "expr/kernel.h"
#include "plan/builders.h"
#include "plan/optimizer/estimator.h"
#include "plan/optimizer/properties.h"
#include "plan/optimizer/rules.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

constexpr size_t kMostBranches = 8;

/// With fewer on one side, all pairs take no longer than several joins.
constexpr double kLeastRows = 16;

/// For each branch of an OR that has a key in all, the terms of its join. None if there is no need.
std::vector<Exprs> BranchesOf(const Relation& join) {
  const auto is_key = [&](const ExprPtr& term) {
    return AsKey(term, join.inputs[kLeft]->columns, join.inputs[kRight]->columns).has_value();
  };
  const auto must_stay = [&](const ExprPtr& term) {
    return is_key(term) || NeedsGuard(*term) || RunsUserCode(*term);
  };
  const auto splits = [&](const ExprPtr& term) {
    return IsCall(*term, "or") && term->args.size() <= kMostBranches &&
           std::ranges::all_of(term->args, [&](const ExprPtr& branch) {
             return std::ranges::any_of(Conjuncts(branch), is_key);
           });
  };
  const auto choice = std::ranges::find_if(join.exprs, splits);
  if (choice == join.exprs.end() || std::ranges::any_of(join.exprs, must_stay)) return {};
  Exprs others = join.exprs;
  std::erase(others, *choice);
  std::vector<Exprs> branches;
  for (const ExprPtr& branch : (*choice)->args) {
    branches.push_back(Concat(Conjuncts(branch), others));
  }
  return branches;
}

class OrSplitter {
 public:
  OrSplitter(Query& query, const Relation& join, std::vector<Exprs> branches)
      : query_(query), join_(join), branches_(std::move(branches)) {
    constexpr int kMostRepeatedSteps = 3;
    for (const Side side : kSides) {
      const RelationPtr& input = join.inputs[side];
      inputs_[side] =
          CanRepeat(*input, kMostRepeatedSteps) ? input : query.Share(input, input->columns);
    }
  }

  RelationPtr Split() {
    if (join_.match == Match::kAnti) return Unmatched(branches_.size());
    Relation all{.kind = Relation::kUnion, .made = join_.columns};
    const auto add = [&](const RelationPtr& rows) {
      Renaming renaming;
      all.inputs.push_back(query_.Copy(rows, renaming));
      all.variants.emplace_back();
      for (const Id id : all.made) all.variants.back().push_back(query_.Ref(renaming.at(id)));
    };
    for (size_t i = 0; i < branches_.size(); ++i) add(FirstMatchedBy(i));
    if (join_.match == Match::kLeft) {
      const Ids& padded = join_.inputs[kRight]->columns;
      Exprs nulls;
      for (const Id id : padded) nulls.push_back(NullLiteral(query_.FieldOf(id)->type()));
      add(Compute(Unmatched(branches_.size()), padded, nulls));
    }
    return Make(std::move(all));
  }

 private:
  RelationPtr Joined(Match match, RelationPtr left, RelationPtr right, const Exprs& terms) const {
    Relation join = *Join(match, std::move(left), std::move(right), terms);
    join.hint = join_.hint;
    return Make(std::move(join));
  }

  /// The left rows that none of the first `count` branches matches.
  RelationPtr Unmatched(size_t count) {
    RelationPtr rows = inputs_[kLeft];
    for (Exprs terms : std::span(branches_).first(count)) {
      Renaming renaming;
      const RelationPtr right = query_.Copy(inputs_[kRight], renaming);
      for (ExprPtr& term : terms) term = query_.Renamed(term, renaming);
      rows = Joined(Match::kAnti, rows, right, terms);
    }
    return rows;
  }

  /// What this branch matches, and none before it.
  RelationPtr FirstMatchedBy(size_t branch) {
    Exprs terms = branches_[branch];
    if (join_.match == Match::kSemi) {
      return Joined(Match::kSemi, Unmatched(branch), inputs_[kRight], terms);
    }
    for (const Exprs& earlier : std::span(branches_).first(branch)) {
      terms.push_back(Call("not", {Call("coalesce", {Conjunction(earlier), BoolLiteral(false)})}));
    }
    return Joined(Match::kInner, inputs_[kLeft], inputs_[kRight], terms);
  }

  Query& query_;
  const Relation& join_;
  std::vector<Exprs> branches_;
  BySide<RelationPtr> inputs_;
};

RelationPtr SplitIfItPays(Query& query, const RelationPtr& step) {
  if (step->kind != Relation::kJoin || step->match == Match::kFull || step->match == Match::kMark) {
    return step;
  }
  std::vector<Exprs> branches = BranchesOf(*step);
  const auto is_tiny = [&](const RelationPtr& side) {
    return Estimator(query).Rows(*side) < kLeastRows;
  };
  if (branches.empty() || std::ranges::any_of(step->inputs, is_tiny)) return step;
  return OrSplitter(query, *step, std::move(branches)).Split();
}

}  // namespace

void SplitOrJoins(Query& query) {
  query.Apply([&](const RelationPtr& body) {
    return MapUpwards(body, [&](const RelationPtr& step) { return SplitIfItPays(query, step); });
  });
}

}  // namespace riffle::optimizer
