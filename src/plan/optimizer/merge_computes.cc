#include "plan/optimizer/merge_computes.h"

#include "plan/optimizer/simplify.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {

RelationPtr MergeComputes(const RelationPtr& step, const IdSet& needed) {
  if (step->kind != Relation::kCompute || step->input()->kind != Relation::kCompute) return step;
  const Relation& below = *step->input();
  Ids reads;
  for (const ExprPtr& value : step->exprs) AddColumns(*value, reads);
  std::ranges::sort(reads);

  Relation upper{.made = step->made, .exprs = step->exprs};
  Relation lower;
  std::unordered_map<Id, ExprPtr> moved;
  for (size_t i = 0; i < below.made.size(); ++i) {
    const Id id = below.made[i];
    const ExprPtr& value = below.exprs[i];
    const size_t uses = std::ranges::equal_range(reads, id).size() + Has(needed, id);
    const bool moves =
        value->kind != Expr::kCall || (uses == 1 && CountParts(*value) <= kMaxGrownParts);
    if (moves) moved[id] = value;
    if (moves && !Has(needed, id)) continue;
    Relation& home = moves ? upper : lower;
    home.made.push_back(id);
    home.exprs.push_back(value);
  }
  if (moved.empty()) return step;
  for (ExprPtr& value : upper.exprs) {
    const ExprPtr merged = ReplaceColumns(value, [&](Id id) {
      const auto found = moved.find(id);
      return found == moved.end() ? nullptr : found->second;
    });
    if (merged != value) value = Simplify(merged);
  }
  return Compute(Compute(below.input(), lower.made, lower.exprs), upper.made, upper.exprs);
}

}  // namespace riffle::optimizer
