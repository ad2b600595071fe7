#pragma once

#include "plan/plan.h"

// Nodes from resolved expressions. Each works out its schema.

namespace riffle {

/// References to all columns of a plan.
Exprs AllColumns(const Plan& plan);

/// The terms of an AND; none for null.
Exprs Conjuncts(const ExprPtr& condition);

/// The AND of the terms; null for none.
ExprPtr Conjunction(const Exprs& terms);

PlanPtr PlanValues(Batch rows, SchemaPtr schema);

/// One row without columns.
PlanPtr PlanOneRow();

/// Gives `input` if the condition is null.
PlanPtr PlanFilter(const PlanPtr& input, const ExprPtr& condition);

/// Without `names`, a column keeps its own and any other expression is named by its text.
PlanPtr PlanProject(const PlanPtr& input, Exprs columns, std::vector<std::string> names = {});
PlanPtr PlanColumns(const PlanPtr& input, const std::vector<int>& columns);

/// The input's columns that a projection gives; absent for other nodes, or if it computes any.
std::optional<std::vector<int>> PickedColumns(const Plan& plan);

PlanPtr PlanNumberRows(const PlanPtr& input);
PlanPtr PlanExplode(const PlanPtr& input, GeneratorCall generator);
PlanPtr PlanExpand(const PlanPtr& input, std::vector<Exprs> projections);
PlanPtr PlanAggregate(const PlanPtr& input, Exprs keys, std::vector<AggregateCall> calls);
PlanPtr PlanDistinct(const PlanPtr& input);
PlanPtr PlanWindow(WindowNode node);
PlanPtr PlanSubquery(SubqueryNode node);
PlanPtr PlanUnion(std::vector<PlanPtr> inputs);
PlanPtr PlanJoin(const BySide<PlanPtr>& inputs, JoinSpec spec);

/// For a node that has the columns of its input.
template <class Node>
PlanPtr PlanSameColumns(Node node) {
  const PlanPtr input = node.input;
  return std::make_shared<Plan>(std::move(node), input->schema, input->name);
}

}  // namespace riffle
