#include "exec/join/runtime_filters.h"

#include <arrow/type.h>

#include "exec/join/key_set.h"
#include "expr/types.h"
#include "io/dataset.h"
#include "shuffle/exchange.h"

namespace riffle {
namespace {

/// A set pays when it is quick to fill compared with the rows that it may drop.
constexpr int64_t kLeastScannedRowsPerKey = 2;

/// The column that an expression passes on unchanged, or -1.
int PassedColumn(const Expr& expr) {
  if (IsCall(expr, "cast") && IsInteger(expr.type) &&
      KeySet::AreAlike(expr.type, expr.args[0]->type) &&
      expr.type->byte_width() >= expr.args[0]->type->byte_width()) {
    return PassedColumn(*expr.args[0]);
  }
  return expr.kind == Expr::kColumn ? expr.index : -1;
}

/// Follows one key down to the scans that it comes from, and copies the plan along the way.
class Narrower {
 public:
  Narrower(RankContext& context, const Source& rows, int column, int64_t keys, uint64_t origin)
      : context_(context), rows_(rows), column_(column), keys_(keys), origin_(origin) {}

  /// Where rows are `grouped` on their way up, a key's rows must stay or go together: half a group
  /// has no place in the result, but might raise an error first.
  PlanPtr Narrow(const PlanPtr& plan, int column, bool grouped) {
    if (column < 0 || !KeySet::AreAlike(plan->schema->field(column)->type(),
                                        rows_.schema()->field(column_)->type())) {
      return plan;
    }
    return std::visit(
        [&]<class Node>(const Node& node) -> PlanPtr {
          if constexpr (requires(Node copy) { this->Descend(copy, *plan, column, grouped); }) {
            Node copy = node;
            if (Descend(copy, *plan, column, grouped)) {
              return std::make_shared<Plan>(std::move(copy), plan->schema, plan->name);
            }
          }
          return plan;
        },
        plan->node);
  }

 private:
  /// Returns whether the input has changed.
  bool Replace(PlanPtr& input, int column, bool grouped) {
    const PlanPtr before = std::exchange(input, Narrow(input, column, grouped));
    return input != before;
  }

  bool Descend(ScanNode& node, const Plan& plan, int column, bool grouped) {
    int64_t scanned_rows = 0;
    for (const Extent& file : node.dataset->extents) scanned_rows += file.rows;
    if (scanned_rows < keys_ * kLeastScannedRowsPerKey) return false;
    if (!set_) set_ = KeySet::Of(context_, rows_, column_, keys_, scanned_rows);
    if (!*set_) return false;
    const auto filter = KeySet::FilterFor(*set_, plan.schema->field(column)->type());
    filter->is_required = grouped;
    node.narrowings.push_back({{column}, filter, keys_, origin_});
    return true;
  }

  bool Descend(FilterNode& node, const Plan& /*plan*/, int column, bool grouped) {
    return Replace(node.input, column, grouped);
  }

  bool Descend(SortNode& node, const Plan& /*plan*/, int column, bool grouped) {
    return Replace(node.input, column, grouped);
  }

  bool Descend(ProjectNode& node, const Plan& /*plan*/, int column, bool grouped) {
    return Replace(node.input, PassedColumn(*node.columns[column]), grouped);
  }

  bool Descend(ExplodeNode& node, const Plan& /*plan*/, int column, bool grouped) {
    return column < node.input->schema->num_fields() && Replace(node.input, column, grouped);
  }

  bool Descend(AggregateNode& node, const Plan& /*plan*/, int column, bool /*grouped*/) {
    return column < node.keys.size() && Replace(node.input, PassedColumn(*node.keys[column]), true);
  }

  bool Descend(WindowNode& node, const Plan& /*plan*/, int column, bool /*grouped*/) {
    return std::ranges::contains(node.partition, column) && Replace(node.input, column, true);
  }

  bool Descend(UnionNode& node, const Plan& /*plan*/, int column, bool grouped) {
    if (grouped) return false;
    bool has_changed = false;
    for (PlanPtr& input : node.inputs) has_changed |= Replace(input, column, false);
    return has_changed;
  }

  bool Descend(JoinNode& node, const Plan& /*plan*/, int column, bool grouped) {
    const JoinSpec& spec = node.spec;
    const JoinRules rules = JoinRules::Of(spec.type);
    const JoinSpec::Output from = spec.outputs[column];
    const Side side = from[kLeft] >= 0 ? kLeft : kRight;
    // Dropping a row must not leave its partner to come out alone.
    if (from[side] < 0 || rules.unmatched[Other(side)]) return false;
    bool has_changed = Replace(node.inputs[side], from[side], grouped);
    if (rules.unmatched[side] || spec.marks) return has_changed;
    for (const JoinSpec::Key& key : spec.keys) {
      if (key.columns[side] != from[side] ||
          !KeySet::AreAlike(key.type, spec.inputs[side]->field(from[side])->type())) {
        continue;
      }
      has_changed |= Replace(node.inputs[Other(side)], key.columns[Other(side)], grouped);
    }
    return has_changed;
  }

  RankContext& context_;
  const Source& rows_;
  int column_;
  int64_t keys_;
  uint64_t origin_;
  std::optional<std::shared_ptr<const KeySet>> set_;  // Made when a scan first wants it.
};

}  // namespace

PlanPtr WithRuntimeFilters(RankContext& context, const PlanPtr& other, const PreparedJoin& join,
                           Side side, const Source& rows, uint64_t origin) {
  if (join.rules.unmatched[Other(side)]) return other;
  const int64_t keys = TotalExtent(context, rows).rows;
  PlanPtr narrowed = other;
  for (const JoinSpec::Key& key : join.keys) {
    const int column = key.columns[side];
    if (key.nulls_match || !KeySet::AreAlike(key.type, rows.schema()->field(column)->type())) {
      continue;
    }
    narrowed = Narrower(context, rows, column, keys, origin++)
                   .Narrow(narrowed, key.columns[Other(side)], /*grouped=*/false);
  }
  return narrowed;
}

}  // namespace riffle
