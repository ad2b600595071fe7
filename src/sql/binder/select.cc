// The clauses of a SELECT, in the order in which they act.

#include <arrow/type.h>

#include "plan/builders.h"
#include "plan/verb_plans.h"
#include "sql/binder/queries.h"

namespace riffle::sql {
namespace {

using ast::Term;

bool IsGenerator(const Term& term) {
  return term.kind == Term::kCall && IsGeneratorFunction(term.name);
}

class SelectBinder {
 public:
  SelectBinder(const Context& context, const ast::Select& select, const Place& place)
      : context_(context),
        select_(select),
        place_(place),
        block_(context, select.from ? BindRelation(context, *select.from, JoinHintsOf(select))
                                    : Table{PlanOneRow()}) {}

  PlanPtr Run() {
    block_.clause = {"WHERE"};
    if (select_.where) block_.Filter(block_.BindCondition(*select_.where));
    ListOutputs();
    std::vector<const Term*> terms = LaterTerms();
    BindTimeWindow(block_, WithGroupKeys(terms));
    BindGrouping(block_, select_, outputs_, terms);
    block_.clause = {"HAVING", outputs_, Block::kKeysFirst};
    if (select_.having) block_.Filter(block_.BindCondition(*select_.having));
    std::erase(terms, select_.having.get());
    BindWindows(block_, select_, terms);
    BindOutputs();
    return Limit(Arrange());
  }

 private:
  /// An output that stands for a value that is already bound.
  Output Standing(const Visible& column, const Place& place) {
    const auto term =
        std::make_shared<Term>(Term::kName, place, "", ast::Terms{}, ast::Names{column.name});
    block_.Know(*term, column.value);
    return {term, column.name};
  }

  void ListOutputs() {
    block_.clause = {"SELECT"};
    for (const ast::TermPtr& item : select_.items) {
      if (item->kind == Term::kStar) {
        for (const Visible& column : block_.ExpandStar(*item)) {
          outputs_.push_back(Standing(column, item->place));
        }
      } else if (item->kind != Term::kAlias) {
        const bool is_window = item->kind == Term::kCall && item->name == "window";
        outputs_.push_back({item, is_window ? "window" : NameOf(*item)});
      } else if (IsGenerator(*item->args[0])) {
        generator_names_[item->args[0].get()] = item->names;
        outputs_.push_back({item->args[0], ""});
      } else if (item->names.size() > 1) {
        FailAt(item->place,
               "only a function that gives rows, such as explode, takes several names");
      } else {
        outputs_.push_back({item->args[0], item->names[0], true});
      }
    }
    if (outputs_.empty()) FailAt(place_, "the select list has no column left");
  }

  /// All that is computed after any grouping.
  std::vector<const Term*> LaterTerms() const {
    std::vector<const Term*> terms;
    terms.reserve(outputs_.size());
    for (const Output& output : outputs_) terms.push_back(output.term.get());
    if (select_.having) terms.push_back(select_.having.get());
    const auto add = [&](const ast::Terms& keys, const std::vector<ast::Order>& orders) {
      for (const ast::TermPtr& key : keys) terms.push_back(key.get());
      for (const ast::Order& order : orders) terms.push_back(order.key.get());
    };
    add(select_.distribute_by, Orders());
    for (const auto& [name, window] : select_.windows) add(window.partition, window.order);
    return terms;
  }

  std::vector<const Term*> WithGroupKeys(std::vector<const Term*> terms) const {
    if (!select_.group_by) return terms;
    for (const ast::TermPtr& key : select_.group_by->keys) terms.push_back(key.get());
    return terms;
  }

  /// SORT BY orders each part, which sorting all rows does too.
  const std::vector<ast::Order>& Orders() const {
    return select_.order_by.empty() ? select_.sort_by : select_.order_by;
  }

  void BindOutputs() {
    std::vector<Output> bound;
    for (const Output& output : outputs_) {
      block_.clause = {"SELECT", bound};
      if (!IsGenerator(*output.term)) {
        block_.BindOnce(*output.term);
        bound.push_back(output);
        continue;
      }
      Visibles columns = Explode(block_, *output.term, /*outer=*/false);
      At(output.term->place, [&] { Rename(columns, "", generator_names_[output.term.get()]); });
      for (const Visible& column : columns) {
        bound.push_back(Standing(column, output.term->place));
        bound.back().is_alias = true;
      }
    }
    outputs_ = std::move(bound);
    block_.clause = {"ORDER BY", outputs_, Block::kOutputsFirst};
  }

  ExprPtr BindKey(const Term& term, bool may_be_position) {
    const Output* numbered = may_be_position ? OutputAt(term, outputs_) : nullptr;
    ExprPtr key = block_.Bind(numbered != nullptr ? *numbered->term : term);
    CheckKey(key, term.place);
    return key;
  }

  std::vector<ast::Order> OrdersWithoutAll() const {
    const std::vector<ast::Order>& orders = Orders();
    const auto is_all = [](const std::string& name) { return SameName(name, "all"); };
    if (orders.size() != 1 || orders[0].key->kind != Term::kName ||
        !is_all(Dotted(orders[0].key->names)) ||
        std::ranges::any_of(outputs_, is_all, &Output::name)) {
      return orders;
    }
    std::vector<ast::Order> all(outputs_.size(), orders[0]);
    for (size_t i = 0; i < all.size(); ++i) all[i].key = outputs_[i].term;
    return all;
  }

  /// The keys as expressions over the distinct rows of `values`.
  void RebaseOnDistinct(Exprs& keys, const Exprs& values) const {
    for (ExprPtr& key : keys) {
      key = Rewrite(key, [&](const ExprPtr& part) -> ExprPtr {
        for (size_t i = 0; i < values.size(); ++i) {
          if (Same(*part, *values[i])) return ColumnRef(i, part->type);
        }
        if (part->kind != Expr::kColumn) return nullptr;
        FailAt(Orders().empty() ? place_ : Orders()[0].key->place,
               "after SELECT DISTINCT, rows can be ordered only by what is selected");
      });
    }
  }

  /// DISTINCT, the partitioning and the order.
  PlanPtr Arrange() {
    const std::vector<ast::Order> orders = OrdersWithoutAll();
    Exprs keys;
    for (size_t i = 0; i < orders.size(); ++i) {
      keys.push_back(
          BindKey(*orders[i].key, i < Orders().size() && orders[i].key == Orders()[i].key));
    }
    for (const ast::TermPtr& key : select_.distribute_by) keys.push_back(BindKey(*key, false));
    Exprs values;
    std::vector<std::string> names;
    block_.clause = {};
    for (const Output& output : outputs_) {
      values.push_back(block_.Bind(*output.term));
      names.push_back(output.name);
      if (select_.distinct) CheckKey(values.back(), output.term->place);
    }
    PlanPtr plan = block_.table.plan;
    if (select_.distinct) {
      RebaseOnDistinct(keys, values);
      plan = PlanAggregate(plan, values, {});
      values = AllColumns(*plan);
    }
    std::vector<int> key_columns;
    for (const ExprPtr& key : keys) {
      key_columns.push_back(FindOrAdd(values, key));
      if (values.size() == names.size()) continue;
      names.push_back(ToString(*key, plan->schema->field_names()).substr(0, 60));
    }
    plan = PlanProject(plan, std::move(values), std::move(names));
    plan = Order(WithPartitionHints(context_, select_, Table::Of(plan).columns, plan), orders,
                 key_columns);
    const bool has_extra_keys = plan->schema->num_fields() > outputs_.size();
    return has_extra_keys ? PlanColumns(plan, FirstIndices(outputs_.size())) : plan;
  }

  /// `columns` are those of the orders, then those to distribute by.
  PlanPtr Order(const PlanPtr& plan, const std::vector<ast::Order>& orders,
                const std::vector<int>& columns) const {
    std::vector<SortKey> keys;
    keys.reserve(orders.size());
    for (const ast::Order& order : orders) {
      keys.push_back({columns[keys.size()], order.descending, order.nulls_first});
    }
    const auto* hinted = plan->As<RepartitionNode>();
    if (!select_.distribute_by.empty() || (hinted != nullptr && !select_.sort_by.empty())) {
      RepartitionNode node = hinted != nullptr ? *hinted : RepartitionNode{plan, 0};
      if (!select_.distribute_by.empty()) {
        node.columns.assign(columns.begin() + keys.size(), columns.end());
      }
      node.order_within = std::move(keys);
      return PlanSameColumns(std::move(node));
    }
    return keys.empty() ? plan : PlanSameColumns(SortNode{plan, std::move(keys)});
  }

  PlanPtr Limit(const PlanPtr& plan) const {
    if (!select_.limit && !select_.offset) return plan;
    const int64_t rows = select_.limit ? BindInteger(context_, *select_.limit, "LIMIT") : INT64_MAX;
    const int64_t offset = select_.offset ? BindInteger(context_, *select_.offset, "OFFSET") : 0;
    return At((rows < 0 || !select_.offset ? select_.limit : select_.offset)->place,
              [&] { return PlanLimit(plan, rows, offset); });
  }

  const Context& context_;
  const ast::Select& select_;
  const Place& place_;
  Block block_;
  std::vector<Output> outputs_;
  std::map<const Term*, ast::Names> generator_names_;
};

}  // namespace

PlanPtr BindSelect(const Context& context, const ast::Select& select, const Place& place) {
  return SelectBinder(context, select, place).Run();
}

}  // namespace riffle::sql
