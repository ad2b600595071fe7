#include "plan/hidden_columns.h"

#include <ranges>

#include <arrow/type.h>

#include "base/error.h"
#include "io/dataset.h"
#include "io/schema_merge.h"
#include "plan/builders.h"
#include "plan/scans.h"

namespace riffle {
namespace {

/// Nodes that give all columns of their input, and perhaps more.
template <class Node, class... Kinds>
constexpr bool kIsOneOf = (std::is_same_v<Node, Kinds> || ...);
template <class Node>
constexpr bool kPassesColumns = kIsOneOf<Node, FilterNode, NumberRowsNode, ExplodeNode, WindowNode,
                                         SortNode, LimitNode, SubqueryNode, RepartitionNode>;

}  // namespace

PlanPtr HiddenColumnCarrier::Widen(const PlanPtr& plan) {
  if (const auto known = widened_.find(plan); known != widened_.end()) return known->second;
  return widened_[plan] = WidenNode(plan);
}

PlanPtr HiddenColumnCarrier::WidenNode(const PlanPtr& plan) {
  const std::vector<PlanPtr> old_inputs = InputsOf(*plan);
  const int width = plan->schema->num_fields();
  const int old_width = old_inputs.empty() ? width : old_inputs[0]->schema->num_fields();
  arrow::FieldVector added;
  for (const HiddenColumn column : columns_) added.push_back(HiddenFields()[column]);
  const auto with_added_at = [&](int place, auto node) {
    arrow::FieldVector fields = plan->schema->fields();
    fields.insert(fields.begin() + place, added.begin(), added.end());
    return std::make_shared<Plan>(std::move(node), arrow::schema(fields), plan->name);
  };
  return std::visit(
      [&]<class Node>(Node node) -> PlanPtr {
        if constexpr (std::is_same_v<Node, ScanNode>) {
          for (const HiddenColumn column : columns_) {
            node.columns.push_back(node.dataset->PlaceOf(column));
          }
        } else if constexpr (std::is_same_v<Node, ProjectNode>) {
          node.input = Widen(node.input);
          if (!node.input) return nullptr;
          std::ranges::copy(AllColumns(*node.input) | std::views::drop(old_width),
                            std::back_inserter(node.columns));
        } else if constexpr (std::is_same_v<Node, UnionNode>) {
          for (PlanPtr& input : node.inputs) input = Widen(input);
          if (std::ranges::contains(node.inputs, nullptr)) return nullptr;
        } else if constexpr (kPassesColumns<Node>) {
          node.input = Widen(node.input);
          if (!node.input) return nullptr;
          if (width > old_width) {
            std::vector<int> order = FirstIndices(width + added.size());
            std::rotate(order.begin() + old_width, order.begin() + old_width + added.size(),
                        order.end());
            return PlanColumns(with_added_at(old_width, std::move(node)), order);
          }
        } else {
          if (!old_inputs.empty()) return nullptr;
          ProjectNode constants{plan, AllColumns(*plan)};
          for (const HiddenColumn column : columns_) {
            constants.columns.push_back(column == kFilePath
                                            ? TextLiteral("")
                                            : NullLiteral(HiddenFields()[column]->type()));
          }
          return with_added_at(width, std::move(constants));
        }
        return with_added_at(width, std::move(node));
      },
      plan->node);
}

bool ReadsFiles(const Plan& plan) { return !ScansOf(plan).empty(); }

PlanPtr PlanWithHiddenColumns(PlanPtr plan, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const std::optional<HiddenColumn> column = HiddenColumnNamed(name);
    if (!column || MatchFields({HiddenFields()[*column]}, plan->schema->fields())[0] >= 0) continue;
    const PlanPtr wider = ReadsFiles(*plan) ? HiddenColumnCarrier({*column}).Widen(plan) : nullptr;
    if (!wider) Fail("{} has no {}: its rows do not come straight from files", plan->name, name);
    plan = wider;
  }
  return plan;
}

}  // namespace riffle
