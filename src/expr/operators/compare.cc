#include "expr/operators/compare.h"

#include <arrow/type.h>

#include "base/same_bytes.h"
#include "columns/nested_codec.h"
#include "columns/ordered_bits.h"
#include "columns/take.h"
#include "expr/block_wise.h"
#include "expr/row_wise.h"
#include "expr/types.h"

namespace riffle {
namespace {

template <class T>
uint8_t IsNan(T value) {
  if constexpr (std::is_floating_point_v<T>) return value != value;  // NOLINT: this vectorises.
  return 0;
}

template <class T, Relation kRelation>
struct Relate {
  uint8_t operator()(T a, T b, uint8_t& out) const {
    if constexpr (kRelation == Relation::kEqual) out = (a == b) | (IsNan(a) & IsNan(b));
    if constexpr (kRelation == Relation::kLess) out = (a < b) | (IsNan(b) & (IsNan(a) ^ 1));
    if constexpr (kRelation == Relation::kLessOrEqual) out = (a <= b) | IsNan(b);
    return 0;
  }
};

template <class T>
BlockFunction BlockFor(Relation relation) {
  using enum Relation;
  return relation == kEqual  ? BlockLoop<T, T, uint8_t, Relate<T, kEqual>>
         : relation == kLess ? BlockLoop<T, T, uint8_t, Relate<T, kLess>>
                             : BlockLoop<T, T, uint8_t, Relate<T, kLessOrEqual>>;
}

BlockFunction BlockFor(Relation relation, ColumnType type) {
  if (type.kind == ColumnType::kFloat) {
    return type.width == 4 ? BlockFor<float>(relation) : BlockFor<double>(relation);
  }
  if (type.width == sizeof(Int128)) return BlockFor<Int128>(relation);
  return WithUnsigned(type.width, [&]<class Bits>(Bits) {
    return type.kind == ColumnType::kUnsigned ? BlockFor<Bits>(relation)
                                              : BlockFor<std::make_signed_t<Bits>>(relation);
  });
}

template <class Holds>
Column CompareBytes(const Column& a, const Column& b, int64_t rows, const Holds& holds) {
  Column result = Column::Fixed(1, rows);
  bool* out = result.as<bool>();
  const Column left = Decoded(a);
  const Column right = Decoded(b);
  if (left.layout == Column::kText && left.size == rows && right.size == 1) {
    const Text* texts = left.texts();
    const Text constant = right.BytesAt(0);
    for (int64_t row = 0; row < rows; ++row) out[row] = holds(texts[row], constant);
  } else {
    const Reader<Text> x(left);
    const Reader<Text> y(right);
    for (int64_t row = 0; row < rows; ++row) out[row] = holds(x[row], y[row]);
  }
  return result;
}

/// For decimal256.
std::strong_ordering OrderOfWide(Text a, Text b) {
  const auto halves = [](Text bytes) {
    return std::pair(Load<Int128>(&bytes[sizeof(Int128)]), Load<__uint128_t>(bytes.data()));
  };
  return halves(a) <=> halves(b);
}

}  // namespace

Column Compare(Relation relation, const TypePtr& type, const Column& a, const Column& b,
               int64_t rows) {
  const ColumnType held = TypeOf(*type);
  const bool is_bytes = held.is_variable() || held.kind == ColumnType::kFixedBytes;
  if (!is_bytes && held.width <= sizeof(Int128)) {
    return *RunBlocks(BlockFor(relation, held), a, b, 1, rows);
  }
  const bool has_floats = held.kind == ColumnType::kNested && HoldsFloats(*type);
  const Column x = has_floats ? WithCanonicalFloats(a, type) : a;
  const Column y = has_floats ? WithCanonicalFloats(b, type) : b;
  if (relation == Relation::kEqual) {
    return CompareBytes(x, y, rows, [](Text left, Text right) { return SameBytes(left, right); });
  }
  return CompareBytes(x, y, rows, [&](Text left, Text right) {
    const std::strong_ordering order = is_bytes ? left <=> right : OrderOfWide(left, right);
    return relation == Relation::kLess ? std::is_lt(order) : std::is_lteq(order);
  });
}

}  // namespace riffle
