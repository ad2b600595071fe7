#include <arrow/type.h>

#include "columns/take.h"
#include "expr/evaluate.h"
#include "expr/operators/compare.h"
#include "kernels/key_table.h"

namespace riffle {
namespace {

/// Up to here, comparing with each is faster than hashing.
constexpr size_t kMostCompared = 8;

/// The literals of an IN list.
class Candidates {
 public:
  Candidates(TypePtr type, std::span<const ExprPtr> literals) : type_(std::move(type)) {
    for (const ExprPtr& literal : literals) {
      has_null_ |= literal->value.IsNull(0);
      if (!literal->value.IsNull(0)) values_.push_back(literal->value);
    }
    if (values_.size() > (TypeOf(*type_).is_variable() ? kMostCompared / 2 : kMostCompared)) {
      table_.emplace(KeysOf(Concatenate(values_)));
    }
  }

  Column Find(const Column& sought) const {
    Column result{.width = 1, .size = sought.size, .values = Buffer::Filled(sought.size, 0)};
    uint8_t* found = result.as<uint8_t>();
    const int64_t rows = sought.size;
    if (table_) {
      const PoolVector<Match> matches = table_->Find(KeysOf(sought));
      for (int64_t row = 0; row < rows; ++row) found[row] = matches[row].count > 0;
    } else {
      const Column plain = Decoded(sought);
      for (const Column& value : values_) {
        const Column equal = Compare(Relation::kEqual, type_, plain, value, rows);
        std::transform(found, found + rows, equal.as<uint8_t>(), found, std::bit_or());
      }
    }
    if (has_null_) result.validity = result.values;
    return result;
  }

 private:
  EqualityKeys KeysOf(const Column& column) const {
    return {column.size, {KeyColumn(column, type_)}};
  }

  TypePtr type_;
  std::vector<Column> values_;
  bool has_null_ = false;
  std::optional<KeyTable> table_;
};

ExprPtr EqualsAny(const Exprs& args) {
  Exprs terms;
  for (size_t i = 1; i < args.size(); ++i) terms.push_back(Call("=", {args[0], args[i]}));
  return Call("or", terms);
}

}  // namespace

ExprPtr ResolveIn(Request& call) {
  MakeComparable(call, /*needs_order=*/false);
  const std::span<const ExprPtr> list = std::span(call.args).subspan(1);
  if (list.size() == 1) return Call("=", call.args);
  if (std::ranges::all_of(list, [](const ExprPtr& arg) { return arg->kind == Expr::kLiteral; })) {
    const auto candidates = std::make_shared<const Candidates>(call.type(0), list);
    return call.Finish(arrow::boolean(),
                       [candidates](const Inputs& in) { return candidates->Find(in.columns[0]); },
                       {.most_inputs = 1});
  }
  if (call.args[0]->kind != Expr::kCall) return EqualsAny(call.args);

  // Repeating a value that is itself an IN would double the expression at each level.
  Exprs inputs;
  for (int i = 0; i < std::ssize(call.args); ++i) inputs.push_back(ColumnRef(i, call.type(i)));
  call.name = "equals_any";
  return call.Finish(arrow::boolean(),
                     [test = EqualsAny(inputs)](const Inputs& in) {
                       Batch batch{in.rows, in.columns};
                       for (Column& column : batch.columns) column = Broadcast(column, in.rows);
                       return Evaluate(*test, batch);
                     },
                     {.propagates_null = false});
}

}  // namespace riffle
