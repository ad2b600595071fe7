#include "support/model_join.h"

#include <cmath>

#include <arrow/type.h>

#include "expr/call.h"
#include "plan/builders.h"

namespace riffle::test {
namespace {

enum ModelColumn { kInt, kDouble, kText, kCoded, kRow, kModelColumns };

/// An expression over a pair of rows, both ways.
struct Value {
  ExprPtr expr;
  std::function<Cell(const Row&, const Row&)> of;
};

struct Term {
  ExprPtr expr;
  std::function<bool(const Row&, const Row&)> holds;
};

Value At(Side side, ModelColumn column) {
  return {
      ColumnRef(side * int{kModelColumns} + column, ModelSchema()->field(column)->type()),
      [=](const Row& left, const Row& right) { return (side == kLeft ? left : right)[column]; }};
}

Value Number(int64_t number) {
  return {BigintLiteral(number), [=](const Row&, const Row&) { return Cell(number); }};
}

Value Real(int number) {
  return {CastTo(IntLiteral(number), arrow::float64()),
          [=](const Row&, const Row&) { return Cell(static_cast<double>(number)); }};
}

Value Minus(const Value& a, const Value& b) {
  return {Call("-", {a.expr, b.expr}), [=](const Row& left, const Row& right) -> Cell {
            const Cell x = a.of(left, right);
            const Cell y = b.of(left, right);
            if (x.index() == 0 || y.index() == 0) return {};
            if (const auto* real = std::get_if<double>(&x)) return *real - std::get<double>(y);
            return std::get<int64_t>(x) - std::get<int64_t>(y);
          }};
}

Value Abs(const Value& a) {
  return {Call("abs", {a.expr}), [=](const Row& left, const Row& right) -> Cell {
            const Cell x = a.of(left, right);
            if (const auto* real = std::get_if<double>(&x)) return std::abs(*real);
            return x.index() == 0 ? x : std::abs(std::get<int64_t>(x));
          }};
}

/// `name` is <, <=, >, >= or =.
Term Compared(const Value& a, const std::string& name, const Value& b) {
  return {Call(name, {a.expr, b.expr}), [=](const Row& left, const Row& right) {
            const Cell x = a.of(left, right);
            const Cell y = b.of(left, right);
            if (x.index() == 0 || y.index() == 0) return false;
            const int order = Compare(x, y);
            return name.find(order < 0 ? '<' : order > 0 ? '>' : '=') != std::string::npos;
          }};
}

Term Either(const Term& a, const Term& b) {
  return {Call("or", {a.expr, b.expr}), [=](const Row& left, const Row& right) {
            return a.holds(left, right) || b.holds(left, right);
          }};
}

std::vector<Term> RandomTerms(Random& random) {
  const Side a = kSides[random() % 2];
  const Side b = Other(a);
  const auto below = [&](const Value& x, const Value& y) {
    const std::string or_equal = random() % 2 == 0 ? "=" : "";
    return random() % 2 == 0 ? Compared(x, "<" + or_equal, y) : Compared(y, ">" + or_equal, x);
  };
  const auto between = [&](const Value& x, const Value& low, const Value& high) {
    return std::vector{below(low, x), below(x, high)};
  };
  const auto small = [&] { return static_cast<int>(random() % 40) - 8; };
  const auto moved = [&](Side side) { return Minus(At(side, kRow), Number(small())); };
  const Value gap = Minus(At(a, kDouble), At(b, kDouble));
  switch (random() % 13) {
    case 0:
      return between(At(a, kRow), At(b, kInt), At(b, kRow));
    case 1:
      return between(At(a, kRow), moved(b), moved(b));
    case 2:
      return between(At(a, kText), At(b, kCoded), At(b, kText));
    case 3:
      return {below(At(a, kInt), At(b, kRow)), below(At(b, kInt), At(a, kRow))};
    case 4:
      return {below(moved(a), At(b, kRow)), below(moved(b), At(a, kRow))};
    case 5:
      return {below(At(a, kDouble), At(b, kDouble)), below(At(b, kText), At(a, kCoded))};
    case 6:
      return {below(At(a, kInt), At(b, kInt))};
    case 7:
      return {below(Abs(Minus(At(a, kRow), At(b, kRow))), Number(small()))};
    case 8:
      return {below(Abs(gap), random() % 2 == 0 ? Real(small()) : At(a, kDouble))};
    case 9:
      return between(gap, Real(small()), Real(small()));
    case 10:
      return {below(At(b, kDouble), gap)};
    case 11:
      return {below(At(a, kRow), Number(small() * 8))};
    default:
      return {Either(Compared(At(a, kInt), "=", At(b, kInt)), below(At(a, kText), At(b, kCoded)))};
  }
}

std::vector<JoinSpec::Key> RandomJoinKeys(Random& random, size_t count) {
  const std::vector<BySide<int>> pairs = {{kInt, kInt},     {kDouble, kDouble}, {kText, kText},
                                          {kCoded, kCoded}, {kText, kCoded},    {kRow, kInt},
                                          {kRow, kRow}};
  std::vector<JoinSpec::Key> keys(count);
  for (JoinSpec::Key& key : keys) {
    const BySide<int> columns = pairs[random() % pairs.size()];
    key = {columns, ModelSchema()->field(columns[kLeft])->type(), random() % 4 == 0};
  }
  return keys;
}

void KeepSomeOutputs(Random& random, JoinSpec& spec) {
  std::vector<JoinSpec::Output> outputs;
  arrow::FieldVector fields;
  for (size_t count = random() % 4; count > 0; --count) {
    const size_t output = random() % spec.outputs.size();
    outputs.push_back(spec.outputs[output]);
    fields.push_back(spec.schema->field(output));
  }
  spec.outputs = outputs;
  spec.schema = arrow::schema(fields);
}

}  // namespace

ModelJoin ModelJoin::Random(test::Random& random, JoinType type, bool marks) {
  ModelJoin join;
  Exprs condition;
  for (size_t count = std::array{0, 0, 1, 1, 1, 2}[random() % 6]; count > 0; --count) {
    for (const Term& term : RandomTerms(random)) {
      condition.push_back(term.expr);
      join.terms.push_back(term.holds);
    }
  }
  const BySide<SchemaPtr> inputs = {ModelSchema(), ModelSchema()};
  join.spec = marks ? JoinSpec::Marking(inputs, Conjunction(condition))
                    : JoinSpec::On(inputs, type, Conjunction(condition));
  if (type != JoinType::kCross) {
    join.spec.keys = RandomJoinKeys(random, std::array{0, 1, 1, 1, 2}[random() % 5]);
  }
  if (random() % 4 == 0) KeepSomeOutputs(random, join.spec);
  return join;
}

std::vector<Row> ModelJoin::ByNestedLoop(const BySide<std::vector<Row>>& tables) const {
  const auto matches = [&](const Row& left, const Row& right) {
    const auto is_equal = [&](const JoinSpec::Key& key) {
      const Cell& a = left[key.columns[kLeft]];
      const Cell& b = right[key.columns[kRight]];
      if (a.index() == 0 || b.index() == 0) return key.nulls_match && a.index() == b.index();
      return Compare(a, b) == 0;
    };
    return std::ranges::all_of(spec.keys, is_equal) &&
           std::ranges::all_of(terms, [&](const auto& term) { return term(left, right); });
  };
  std::vector<Row> result;
  const auto emit = [&](const Row* left, const Row* right, const Cell& mark = {}) {
    Row& row = result.emplace_back();
    for (const auto [from_left, from_right] : spec.outputs) {
      row.push_back(left != nullptr && from_left >= 0     ? (*left)[from_left]
                    : right != nullptr && from_right >= 0 ? (*right)[from_right]
                                                          : mark);
    }
  };
  const std::string_view type = kJoinTypeNames[static_cast<int>(spec.type)];
  const auto is = [&](auto... types) { return ((type == types) || ...); };
  std::vector<bool> right_matched(tables[kRight].size());
  for (const Row& left : tables[kLeft]) {
    bool matched = false;
    for (size_t i = 0; i < right_matched.size(); ++i) {
      if (!matches(left, tables[kRight][i])) continue;
      right_matched[i] = matched = true;
      if (!is("semi", "anti")) emit(&left, &tables[kRight][i]);
    }
    if (spec.marks) {
      emit(&left, nullptr, int64_t{matched});
    } else if (matched ? is("semi") : is("left", "full", "anti")) {
      emit(&left, nullptr);
    }
  }
  for (size_t i = 0; i < right_matched.size(); ++i) {
    if (!right_matched[i] && is("right", "full")) emit(nullptr, &tables[kRight][i]);
  }
  return result;
}

}  // namespace riffle::test
