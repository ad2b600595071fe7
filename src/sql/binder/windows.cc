// Functions with OVER, and windows of time.

#include <arrow/type.h>

#include "expr/call.h"
#include "plan/builders.h"
#include "sql/binder/queries.h"

namespace riffle::sql {
namespace {

using ast::Term;

ast::Window Resolved(const ast::Window& window, const ast::Select& select, size_t hops = 0) {
  if (window.name.empty()) return window;
  std::vector<std::string> names;
  for (const auto& [name, defined] : select.windows) {
    if (!SameName(name, window.name)) {
      names.push_back(name);
    } else if (hops < select.windows.size()) {
      return Resolved(defined, select, hops + 1);
    }
  }
  FailAt(window.place, "there is no window \"{}\"{}", window.name, Suggest(window.name, names));
}

bool HaveSameRows(const WindowNode& a, const WindowNode& b) {
  return a.partition == b.partition &&
         std::ranges::equal(a.order, b.order, [](const SortKey& x, const SortKey& y) {
           return x.column == y.column && x.descending == y.descending &&
                  x.nulls_first == y.nulls_first;
         });
}

/// A node for one call, without its input.
WindowNode BindWindow(Block& block, const Term& call, const ast::Window& window) {
  Exprs keys = block.Bind(window.partition);
  std::vector<TypePtr> order_types;
  for (const ast::Order& order : window.order) {
    order_types.push_back(keys.emplace_back(block.Bind(*order.key))->type);
  }
  for (const ExprPtr& key : keys) CheckKey(key, window.place);
  const std::vector<int> columns = block.Keep(keys);
  WindowNode node{.partition = {columns.begin(), columns.begin() + window.partition.size()}};
  for (const ast::Order& order : window.order) {
    node.order.push_back({columns[window.partition.size() + node.order.size()], order.descending,
                          order.nulls_first});
  }
  std::optional<WindowFrame> frame = window.frame;
  if (frame && window.start_offset) {
    frame->start.offset = BindConstant(block.context(), *window.start_offset, "a frame");
  }
  if (frame && window.end_offset) {
    frame->end.offset = BindConstant(block.context(), *window.end_offset, "a frame");
  }
  if (!IsWindowFunction(call.name) && !block.NamesAggregate(call.name)) {
    Fail("{} is neither an aggregate nor a window function, so it takes no OVER", call.name);
  }
  node.calls = {ResolveWindowCall(block.BindAggregateCall(call), frame, order_types)};
  return node;
}

int64_t Micros(const ExprPtr& duration) {
  const bool is_text = TypeOf(*duration->type).kind == ColumnType::kText;
  const ExprPtr value = IsConstant(*duration) ? Fold(duration) : nullptr;
  const ExprPtr interval = value && is_text && !value->value.IsNull(0)
                               ? IntervalLiteral(value->value.BytesAt(0))
                               : value;
  if (!interval || interval->type->id() != arrow::Type::DURATION ||
      *interval->value.as<int64_t>() <= 0) {
    Fail("a window's length and step are constant times above 0, in weeks or smaller units");
  }
  return *interval->value.as<int64_t>();
}

/// Repeats each row for each of the windows that overlap at its time.
ExprPtr SlidingWindow(Block& block, Exprs args) {
  const int64_t length = Micros(args[1]);
  const int64_t step = Micros(args[2]);
  if (step > length) Fail("a window's step cannot be longer than the window");
  const auto duration = [](int64_t micros) {
    return Literal(BigintLiteral(micros)->value, arrow::duration(arrow::TimeUnit::MICRO));
  };
  args[1] = args[2];
  const ExprPtr latest = Call(".", {Call("window", args), TextLiteral("start")});
  const ExprPtr steps_back =
      Call("sequence", {BigintLiteral(0), BigintLiteral((length - 1) / step)});
  const ExprPtr back = block.Extend(
      PlanExplode(block.table.plan, ResolveGenerator("explode", {steps_back}, false)))[0];
  const ExprPtr start = Call("-", {latest, Call("*", {duration(step), back})});
  const ExprPtr end = Call("+", {start, duration(length)});
  block.Filter(Call("<", {args[0], end}));
  return Call("named_struct", {TextLiteral("start"), start, TextLiteral("end"), end});
}

}  // namespace

void BindWindows(Block& block, const ast::Select& select, const std::vector<const Term*>& terms) {
  std::vector<const Term*> calls;
  for (const Term* term : terms) {
    Collect(*term, [](const Term& part) { return part.over.has_value(); }, calls);
  }
  block.clause = {"another window function"};
  std::vector<WindowNode> nodes;
  std::vector<std::vector<const Term*>> calls_of_node;
  for (const Term* call : calls) {
    WindowNode node =
        At(call->place, [&] { return BindWindow(block, *call, Resolved(*call->over, select)); });
    const size_t place =
        std::ranges::find_if(nodes,
                             [&](const WindowNode& other) { return HaveSameRows(other, node); }) -
        nodes.begin();
    if (place == nodes.size()) {
      nodes.push_back(std::move(node));
      calls_of_node.emplace_back();
    } else {
      nodes[place].calls.push_back(node.calls[0]);
    }
    calls_of_node[place].push_back(call);
  }
  for (size_t node = 0; node < nodes.size(); ++node) {
    nodes[node].input = block.table.plan;
    const Exprs results = block.Extend(PlanWindow(std::move(nodes[node])));
    for (size_t i = 0; i < results.size(); ++i) block.Know(*calls_of_node[node][i], results[i]);
  }
}

void BindTimeWindow(Block& block, const std::vector<const Term*>& terms) {
  std::vector<const Term*> calls;
  for (const Term* term : terms) {
    Collect(
        *term, [](const Term& part) { return part.kind == Term::kCall && part.name == "window"; },
        calls);
  }
  if (calls.empty()) return;
  block.clause = {"window()"};
  const Exprs args = block.BindArguments(*calls[0]);
  const ExprPtr window = At(calls[0]->place, [&] {
    const ExprPtr value = args.size() > 2 ? SlidingWindow(block, args) : Call("window", args);
    block.Filter(Call("isnotnull", {args[0]}));
    return ColumnRef(block.Keep({value})[0], value->type);
  });
  for (const Term* call : calls) {
    if (!std::ranges::equal(block.BindArguments(*call), args,
                            [](const ExprPtr& a, const ExprPtr& b) { return Same(*a, *b); })) {
      FailAt(call->place, "a query can have only one window()");
    }
    block.Know(*call, window);
  }
  std::erase_if(block.table.columns,
                [](const Visible& column) { return SameName(column.name, "window"); });
  block.table.columns.push_back({"", "window", window});
}

}  // namespace riffle::sql
