#include "plan/optimizer/join_region.h"

namespace riffle::optimizer {
namespace {

bool IsOverJoin(const Relation& step) {
  if (step.kind == Relation::kJoin) return step.match != Match::kFull;
  return (step.kind == Relation::kFilter || step.kind == Relation::kCompute) &&
         IsOverJoin(*step.input());
}

/// Whether all the steps down to the next join can be taken apart. `read` is what terms above read.
bool IsOpen(const Relation& step, const IdSet& read) {
  if (step.kind == Relation::kFilter) return IsOpen(*step.input(), Plus(read, step.reads));
  if (step.kind != Relation::kCompute) return IsOverJoin(step);
  return !Touches(step.made, read) && IsOpen(*step.input(), read);
}

void Collect(const RelationPtr& step, const IdSet& read_above, JoinRegion& region) {
  const int first = region.tables.size();
  if (!IsOpen(*step, read_above)) {
    region.tables.push_back({step});
    return;
  }
  if (step->kind == Relation::kCompute) {
    Collect(step->input(), read_above, region);
    region.computes.push_back(step);
    return;
  }
  const bool attaches = step->kind == Relation::kJoin && step->match != Match::kInner;
  const IdSet read = Plus(read_above, step->reads);
  for (size_t i = 0; i < step->inputs.size(); ++i) {
    const bool is_hinted =
        step->hint.strategy != JoinStrategy::kAuto && step->hint.side.value_or(kRight) == i;
    const JoinHint hint = is_hinted ? step->hint : JoinHint{};
    if (attaches && i == kRight) {
      region.tables.push_back({step->inputs[i], step, hint, first});
    } else if (is_hinted) {
      region.tables.push_back({step->inputs[i], nullptr, hint});
    } else {
      Collect(step->inputs[i], Common(read, step->inputs[i]->columns), region);
    }
  }
  if (attaches) return;
  for (const ExprPtr& term : step->exprs) {
    region.terms.push_back({term, step, first, static_cast<int>(region.tables.size())});
  }
}

}  // namespace

bool JoinRegion::StartsAt(const Relation& step) {
  return step.kind != Relation::kCompute && IsOpen(step, {});
}

JoinRegion JoinRegion::Of(const RelationPtr& top,
                          const std::function<RelationPtr(const RelationPtr&)>& prepare) {
  JoinRegion region;
  Collect(top, {}, region);
  for (Table& table : region.tables) table.rows = prepare(table.rows);
  return region;
}

}  // namespace riffle::optimizer
