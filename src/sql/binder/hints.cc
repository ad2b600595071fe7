// Hints that riffle does not know are ignored, as they are in Spark.

#include <arrow/type.h>

#include "plan/builders.h"
#include "plan/verb_plans.h"
#include "sql/binder/queries.h"

namespace riffle::sql {

JoinHints JoinHintsOf(const ast::Select& select) {
  using enum JoinStrategy;
  static const std::map<std::string, JoinStrategy> kStrategies = {
      {"broadcast", kBroadcast}, {"broadcastjoin", kBroadcast}, {"mapjoin", kBroadcast},
      {"merge", kMerge},         {"mergejoin", kMerge},         {"shuffle_merge", kMerge},
      {"shuffle_hash", kHash}};
  JoinHints hints;
  for (const ast::TermPtr& hint : select.hints) {
    const auto strategy = kStrategies.find(hint->name);
    if (strategy == kStrategies.end()) continue;
    for (const ast::TermPtr& table : hint->args) {
      hints.emplace(Lower(NameOf(*table)), strategy->second);
    }
  }
  return hints;
}

PlanPtr WithPartitionHints(const Context& context, const ast::Select& select,
                           const Visibles& outputs, PlanPtr plan) {
  const auto found = std::ranges::find_if(select.hints, [](const ast::TermPtr& hint) {
    return hint->name == "repartition" || hint->name == "coalesce" || hint->name == "rebalance" ||
           hint->name == "repartition_by_range";
  });
  if (found == select.hints.end()) return plan;
  const ast::Term& hint = **found;
  Block block(context, {plan, outputs});
  RepartitionNode node{plan, 0};
  std::vector<SortKey> keys;
  for (const ast::TermPtr& arg : hint.args) {
    if (arg->kind != ast::Term::kName) {
      const int64_t parts = BindInteger(context, *arg, "the hint");
      node.parts = At(arg->place, [&] {
        return PlanRepartition(plan, parts, {})->As<RepartitionNode>()->parts;
      });
      continue;
    }
    const ExprPtr key = block.Bind(*arg);
    CheckKey(key, arg->place);
    if (key->kind != Expr::kColumn) FailAt(arg->place, "the hint takes columns of the result");
    node.columns.push_back(key->index);
    keys.push_back({key->index});
  }
  if (hint.name == "repartition_by_range" && !keys.empty()) {
    return PlanSameColumns(SortNode{plan, keys});
  }
  return node.parts == 0 && keys.empty() ? plan : PlanSameColumns(std::move(node));
}

}  // namespace riffle::sql
