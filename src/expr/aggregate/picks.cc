#include <compare>

#include <arrow/type.h>

#include "base/error.h"
#include "columns/ordered_bits.h"
#include "columns/take.h"
#include "expr/aggregate/aggregate_function.h"
#include "expr/aggregate/value_array.h"
#include "expr/window/sliding_frame.h"
#include "kernels/key_column.h"

namespace riffle {
namespace {

std::strong_ordering Compare(ColumnType type, std::string_view a, std::string_view b) {
  if (type.is_variable() || type.kind == ColumnType::kFixedBytes) return a <=> b;
  if (type.width > 8) {
    const auto by_sign = static_cast<int8_t>(a.back()) <=> static_cast<int8_t>(b.back());
    if (std::is_neq(by_sign)) return by_sign;
    return std::lexicographical_compare_three_way(a.rbegin(), a.rend(), b.rbegin(), b.rend(),
                                                  [](uint8_t x, uint8_t y) { return x <=> y; });
  }
  return WithUnsigned(type.width, [&]<class Bits>(Bits) {
    const auto ordered = [&](std::string_view bytes) -> Bits {
      const Bits bits = Load<Bits>(bytes.data());
      if (type.kind == ColumnType::kFloat) return OrderedFloat(CanonicalFloat(bits));
      return type.kind == ColumnType::kSigned ? bits ^ kSignBit<Bits> : bits;
    };
    return ordered(a) <=> ordered(b);
  });
}

/// A state is the inputs of the chosen row. Of rows that tie, the later is chosen, as in Spark.
class PickAccumulator final : public Accumulator {
 public:
  PickAccumulator(Pick pick, const std::vector<TypePtr>& types)
      : pick_(pick), key_type_(types[0]), held_key_(TypeOf(*key_type_)) {
    for (const TypePtr& type : types) kept_.emplace_back(TypeOf(*type));
  }

  void Grow(int64_t groups) override {
    for (ValueArray& values : kept_) values.Grow(groups);
  }

  void Merge(const Batch& states, const Membership& membership) override {
    const Column& keys = states.columns[0];
    membership.ForEach([&](uint32_t row, uint32_t group) {
      if (keys.IsNull(row)) return;
      if (!kept_[0].IsNull(group) && !Replaces(keys.BytesAt(row), kept_[0].BytesAt(group))) return;
      for (size_t i = 0; i < kept_.size(); ++i) kept_[i].Set(group, states.columns[i], row);
    });
  }

  Batch States() const override {
    Batch states{kept_[0].size(), {}};
    for (const ValueArray& values : kept_) states.columns.push_back(values.Copy());
    return states;
  }

  int64_t ByteSize() const override {
    int64_t bytes = 0;
    for (const ValueArray& values : kept_) bytes += values.ByteSize();
    return bytes;
  }

  Batch StatesOfRows(const Batch& inputs) const override {
    Batch states = inputs;
    if (pick_ == Pick::kLeast || pick_ == Pick::kGreatest) {
      states.columns[0] = KeyColumn(inputs.columns[0], key_type_).values;
    }
    return states;
  }

  std::optional<Batch> FrameStates(const Batch& states, Rows begins, Rows ends) const override {
    const Column& keys = states.columns[0];
    using Choice = std::optional<uint32_t>;
    SlidingFrame frame(
        [&](uint32_t row) { return keys.IsNull(row) ? Choice() : row; },
        [&](Choice& choice, const Choice& later) {
          if (later && (!choice || Replaces(keys.BytesAt(*later), keys.BytesAt(*choice)))) {
            choice = later;
          }
        });
    PoolVector<uint32_t> rows(begins.size());
    const Buffer has_row = Buffer::Allocate(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      const Choice choice = frame.MoveTo(begins[i], ends[i]);
      rows[i] = choice.value_or(0);
      has_row.data()[i] = choice.has_value();
    }
    Batch chosen = Take(states, rows);
    chosen.columns[0].validity = has_row;
    return chosen;
  }

 private:
  bool Replaces(std::string_view key, std::string_view kept) const {
    if (pick_ == Pick::kFirst || pick_ == Pick::kLast) return pick_ == Pick::kLast;
    const std::strong_ordering order = Compare(held_key_, key, kept);
    return pick_ == Pick::kLeast ? std::is_lteq(order) : std::is_gteq(order);
  }

  Pick pick_;
  TypePtr key_type_;
  ColumnType held_key_;
  std::vector<ValueArray> kept_;
};

/// Picks by `key`, and gives `value`.
Recipe PickBy(Pick pick, const ExprPtr& key, const ExprPtr& value) {
  return {value->type, {PickPart(pick, {key, value})}, [](const Batch& states) {
            Column values = states.columns[1];
            values.validity = BothValid(values.validity, states.columns[0].validity);
            return values;
          }};
}

template <Pick kPick>
Recipe ByPlace(const AggregateCall& call) {
  if (call.ignore_nulls) return {call.args[0]->type, {PickPart(kPick, call.args)}};
  return PickBy(kPick, BoolLiteral(true), call.args[0]);
}

template <Pick kPick>
Recipe ByKey(const AggregateCall& call) {
  return PickBy(kPick, call.args[1], call.args[0]);
}

void CheckIgnoreNulls(Request& request, AggregateCall& call) {
  if (request.args.size() == 1) return;
  if (request.type(1)->id() != arrow::Type::BOOL) request.Reject(1, "BOOLEAN");
  call.ignore_nulls |= *ConstantArgument(request, 1, arrow::boolean()).as<bool>();
  request.args.pop_back();
}

void CheckKey(Request& request, AggregateCall& /*call*/) { CheckOrderable(request, 1); }

}  // namespace

Part PickPart(Pick pick, Exprs inputs) {
  std::vector<TypePtr> types;
  for (const ExprPtr& input : inputs) types.push_back(input->type);
  return {fmt::format("pick {}", static_cast<int>(pick)), std::move(inputs), types,
          [pick, types] { return std::make_unique<PickAccumulator>(pick, types); }};
}

AggregateFamily PickAggregates() {
  constexpr int kByKey = AggregateFunction::kIgnoresRepeats;
  constexpr int kByPlace = kByKey | AggregateFunction::kTakesIgnoreNulls;
  return {
      {"first first_value any_value",
       {1, 2},
       "value [, ignore_nulls]",
       "The value of the first row.",
       CheckIgnoreNulls,
       ByPlace<Pick::kFirst>,
       kByPlace},
      {"last last_value",
       {1, 2},
       "value [, ignore_nulls]",
       "The value of the last row.",
       CheckIgnoreNulls,
       ByPlace<Pick::kLast>,
       kByPlace},
      {"min_by",
       {2},
       "value, key",
       "The value of the row with the least key.",
       CheckKey,
       ByKey<Pick::kLeast>,
       kByKey},
      {"max_by",
       {2},
       "value, key",
       "The value of the row with the greatest key.",
       CheckKey,
       ByKey<Pick::kGreatest>,
       kByKey},
  };
}

}  // namespace riffle
