#include "plan/plan.h"

#include <map>

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "base/hash.h"
#include "columns/batch_hash.h"
#include "io/dataset.h"
#include "plan/held_table.h"

namespace riffle {
namespace {

using Names = std::vector<std::string>;

template <class Items, class Spell>
std::string List(const Items& items, const Spell& spell) {
  std::vector<std::string> words;
  words.reserve(items.size());
  for (const auto& item : items) words.push_back(spell(item));
  return fmt::to_string(fmt::join(words, ", "));
}

std::string Direction(bool descending, bool nulls_first) {
  const char* nulls = nulls_first != descending ? "" : nulls_first ? " nulls first" : " nulls last";
  return fmt::format("{}{}", descending ? " desc" : "", nulls);
}

/// Spells nodes, with columns either by name or, since names may repeat, by number.
class Speller {
 public:
  Speller(const Plan& plan, bool by_name) : plan_(plan), by_name_(by_name) {
    for (const PlanPtr& input : InputsOf(plan)) Add(*input->schema);
    if (const auto* scan = plan.As<ScanNode>()) Add(*scan->dataset->SchemaWithHidden());
  }

  std::string operator()(const ScanNode& node) const {
    const auto column = [&](int index) { return names_[index]; };
    return fmt::format("scan {} ({}){}", plan_.name, List(node.columns, column),
                       Clause(" where ", node.filter));
  }
  std::string operator()(const GenerateNode& node) const {
    return fmt::format("generate {} rows of {}, seed {}", node.table.rows, node.table.name,
                       node.table.seed);
  }
  std::string operator()(const ValuesNode& node) const {
    return fmt::format("{} row(s) of values", node.rows.rows);
  }
  std::string operator()(const HeldNode& node) const {
    return fmt::format("{} row(s) of {}", node.table->extent.rows, plan_.name);
  }
  std::string operator()(const RangeNode& node) const {
    return fmt::format("{} numbers from {} by {}", node.rows, node.first, node.step);
  }
  std::string operator()(const FilterNode& node) const { return Clause("filter ", node.condition); }
  std::string operator()(const ProjectNode& node) const { return "project " + Spell(node.columns); }
  std::string operator()(const NumberRowsNode& /*node*/) const { return "number the rows"; }
  std::string operator()(const ExplodeNode& node) const {
    return fmt::format("{}({}){}", node.generator.name, Spell(node.generator.args),
                       node.generator.outer ? " outer" : "");
  }
  std::string operator()(const MapBatchesNode& node) const { return node.name; }
  std::string operator()(const ExpandNode& node) const {
    return "expand to " +
           List(node.projections, [&](const Exprs& row) { return '(' + Spell(row) + ')'; });
  }
  std::string operator()(const AggregateNode& node) const {
    return fmt::format("aggregate {}{}{}",
                       List(node.calls, [&](const auto& call) { return Spell(call); }),
                       node.keys.empty() ? "" : " by ", Spell(node.keys));
  }
  std::string operator()(const WindowNode& node) const {
    return fmt::format("window {} by ({}) in order ({})",
                       List(node.calls, [&](const auto& call) { return Spell(call); }),
                       Spell(node.partition), Spell(node.order));
  }
  std::string operator()(const SortNode& node) const { return "sort by " + Spell(node.keys); }
  std::string operator()(const TopNode& node) const {
    return fmt::format("top {} by {}", node.rows, Spell(node.keys));
  }
  std::string operator()(const LimitNode& node) const {
    return fmt::format("limit {}{}", node.rows,
                       node.offset > 0 ? fmt::format(" after {}", node.offset) : "");
  }
  std::string operator()(const JoinNode& node) const {
    const JoinSpec& spec = node.spec;
    const int left_columns = node.inputs[kLeft]->schema->num_fields();
    const std::string keys = List(spec.keys, [&](const JoinSpec::Key& key) {
      return fmt::format("{} {} {}", names_[key.columns[kLeft]], key.nulls_match ? "<=>" : "=",
                         names_[left_columns + key.columns[kRight]]);
    });
    return fmt::format("{} join{}{}{}{}",
                       spec.marks ? "mark" : kJoinTypeNames[static_cast<int>(spec.type)],
                       keys.empty() ? "" : " on ", keys, Clause(" where ", spec.condition),
                       by_name_ ? "" : fmt::to_string(spec.outputs));
  }
  std::string operator()(const SubqueryNode& node) const {
    constexpr std::array kKinds = {"scalar", "exists", "in", "lateral", "outer lateral"};
    return fmt::format("{} subquery {}", kKinds[node.kind], Spell(node.needles));
  }
  std::string operator()(const UnionNode& /*node*/) const { return "union all"; }
  std::string operator()(const RepartitionNode& node) const {
    return fmt::format("repartition into {} by ({}) in order ({})", node.parts, Spell(node.columns),
                       Spell(node.order_within));
  }
  std::string operator()(const SharedNode& /*node*/) const { return "computed once"; }
  std::string operator()(const CachedNode& /*node*/) const { return "cached " + plan_.name; }

 private:
  void Add(const arrow::Schema& schema) {
    for (const auto& field : schema.fields()) {
      names_.push_back(by_name_ ? field->name() : fmt::format("#{}", names_.size()));
    }
  }

  std::string Spell(const Expr& expr) const {
    return by_name_ ? ToString(expr, names_) : ToString(expr);
  }
  std::string Clause(const char* word, const ExprPtr& expr) const {
    return expr ? word + Spell(*expr) : "";
  }
  std::string Spell(const Exprs& exprs) const {
    return List(exprs, [&](const ExprPtr& expr) { return Spell(*expr); });
  }
  std::string Spell(const std::vector<int>& columns) const {
    return List(columns, [&](int column) { return names_[column]; });
  }
  std::string Spell(const std::vector<SortKey>& keys) const {
    return List(keys, [&](const SortKey& key) {
      return names_[key.column] + Direction(key.descending, key.nulls_first);
    });
  }
  std::string Spell(const AggregateCall& call) const {
    const std::string order = List(call.within_group, [&](const AggregateCall::Order& by) {
      return Spell(*by.key) + Direction(by.descending, by.nulls_first);
    });
    return fmt::format("{}({}{}{}{}{}){}", call.name, call.distinct ? "distinct " : "",
                       Spell(call.args), call.ignore_nulls ? " ignore nulls" : "",
                       order.empty() ? "" : " order by ", order, Clause(" where ", call.filter));
  }
  std::string Spell(const WindowCall& call) const {
    const auto bound = [&](const WindowFrame::Bound& end) {
      constexpr std::array kWords = {"first", " preceding", "current", " following", "last"};
      return Clause("", end.offset) + kWords[end.kind];
    };
    return fmt::format("{} {} {} to {}", Spell(call.call), call.frame.by_rows ? "rows" : "range",
                       bound(call.frame.start), bound(call.frame.end));
  }

  const Plan& plan_;
  bool by_name_;
  Names names_;
};

uint64_t Fingerprint(const Plan& plan, std::map<const Plan*, uint64_t>& known) {
  if (const auto found = known.find(&plan); found != known.end()) return found->second;
  uint64_t hash = HashText(std::visit(Speller(plan, false), plan.node));
  for (const auto& field : plan.schema->fields()) hash = HashText(field->type()->ToString(), hash);
  for (const PlanPtr& input : InputsOf(plan)) hash = Mix(hash + Fingerprint(*input, known));
  if (const auto* scan = plan.As<ScanNode>()) {
    hash = HashText(scan->dataset->schema->ToString(), hash);
    for (const std::string& path : scan->dataset->paths) hash = HashText(path, hash);
    hash = HashText(fmt::format("{} {:?} {}", scan->dataset->listing->inputs, scan->dataset->format,
                                scan->dataset->listing->options.options),
                    hash);
    for (const auto& narrowing : scan->narrowings) hash = Mix(hash + narrowing.origin);
  } else if (const auto* values = plan.As<ValuesNode>()) {
    hash = Hash(values->rows, hash);
  } else if (const auto* held = plan.As<HeldNode>()) {
    hash = Mix(hash + held->table->identity);
  } else if (const auto* cached = plan.As<CachedNode>()) {
    hash = Mix(hash + Fingerprint(*cached->definition, known));
  }
  return known[&plan] = hash;
}

}  // namespace

std::vector<PlanPtr> InputsOf(const Plan& plan) {
  return std::visit(
      [](const auto& node) -> std::vector<PlanPtr> {
        if constexpr (requires { node.subquery; }) {
          return {node.input, node.subquery};
        } else if constexpr (requires { node.input; }) {
          return {node.input};
        } else if constexpr (requires { node.inputs; }) {
          return {node.inputs.begin(), node.inputs.end()};
        } else {
          return {};
        }
      },
      plan.node);
}

std::string DescribeNode(const Plan& plan) { return std::visit(Speller(plan, true), plan.node); }

std::string Describe(const std::vector<SortKey>& keys, const arrow::Schema& schema) {
  return List(keys, [&](const SortKey& key) {
    return schema.field(key.column)->name() + Direction(key.descending, key.nulls_first);
  });
}

std::string Describe(const std::vector<int>& columns, const arrow::Schema& schema) {
  return List(columns, [&](int column) { return schema.field(column)->name(); });
}

uint64_t Fingerprint(const Plan& plan) {
  std::map<const Plan*, uint64_t> known;
  return Fingerprint(plan, known);
}

}  // namespace riffle
