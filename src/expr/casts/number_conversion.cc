#include <cmath>

#include <arrow/type.h>
#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include "expr/block_wise.h"
#include "expr/casts/conversion.h"
#include "expr/row_wise.h"
#include "expr/types.h"

namespace riffle {
namespace {

int WidthOf(const TypePtr& type) { return TypeOf(*type).width; }
int ScaleOf(const TypePtr& type) { return IsDecimal(type) ? DigitsOf(*type).scale : 0; }

template <class From, class To>
BlockFunction Widening() {
  return BlockOf<From, From, To>([](From value, From /*same*/, To& out) {
    out = static_cast<To>(value);
    return 0U;
  });
}

template <class From, class To, class Unsigned>
BlockFunction Scaling() {
  return BlockOf<From, int64_t, To>([](From value, int64_t factor, To& out) {
    out = static_cast<To>(static_cast<Unsigned>(value) * static_cast<Unsigned>(factor));
    return 0U;
  });
}

/// For a cast that loses nothing.
Compute Lossless(int from_width, int to_width, int shift, Compute careful) {
  const auto is = [&](int from, int to) { return from_width == from && to_width == to; };
  if (shift == 0) {
    return BlockWise(is(4, 8)    ? Widening<int32_t, int64_t>()
                     : is(8, 16) ? Widening<int64_t, Int128>()
                                 : nullptr,
                     std::move(careful));
  }
  if (shift > arrow::Decimal64Type::kMaxPrecision) return careful;
  return BlockWise(is(4, 8)     ? Scaling<int32_t, int64_t, uint64_t>()
                   : is(8, 8)   ? Scaling<int64_t, int64_t, uint64_t>()
                   : is(8, 16)  ? Scaling<int64_t, Int128, __uint128_t>()
                   : is(16, 16) ? Scaling<Int128, Int128, __uint128_t>()
                                : nullptr,
                   std::move(careful), BigintLiteral(static_cast<int64_t>(PowerOfTen(shift))));
}

Conversion ExactToExact(const TypePtr& from, const TypePtr& to) {
  const int shift = ScaleOf(to) - ScaleOf(from);
  const Range<Int128> range = RangeOfType(*to);
  const Rounding rounding = IsDecimal(to) ? Rounding::kHalfUp : Rounding::kTowardZero;
  const auto convert = [=](Int128 value) {
    return Within(range, shift == 0 ? value : ShiftDigits(value, shift, rounding));
  };
  const Range<Int128> given =
      from->id() == arrow::Type::BOOL ? Range<Int128>{0, 1} : RangeOfType(*from);
  const bool is_partial = !convert(given.min) || !convert(given.max);
  if (from->id() == arrow::Type::INT64 && to->id() == arrow::Type::INT32) {
    const auto narrow = [](int64_t value, int64_t /*same*/, int32_t& out) {
      out = static_cast<int32_t>(value);
      return static_cast<uint64_t>(value ^ out);
    };
    return {BlockWise(BlockOf<int64_t, int64_t, int32_t>(narrow), RowKernel(convert))};
  }
  if (is_partial || shift < 0) return {RowKernel(convert), is_partial};
  if (shift == 0 && WidthOf(from) == WidthOf(to)) return Unchanged();
  return {Lossless(WidthOf(from), WidthOf(to), shift, RowKernel(convert)), false};
}

/// Exact while the digits and the power of ten are both exact as doubles.
template <class From>
BlockFunction Dividing() {
  return BlockOf<From, double, double>([](From value, double divisor, double& out) {
    constexpr From kExact = From{1} << 53;
    out = static_cast<double>(static_cast<int64_t>(value)) / divisor;
    return static_cast<uint64_t>(value >= kExact) | static_cast<uint64_t>(value <= -kExact);
  });
}

Compute ExactToDouble(const TypePtr& from) {
  const int scale = ScaleOf(from);
  const int width = WidthOf(from);
  Compute careful = RowKernel([scale](Int128 value) { return DecimalToDouble(value, scale); });
  if (scale == 0 && (width == 4 || width == 8)) {
    return BlockWise(width == 4 ? Widening<int32_t, double>() : Widening<int64_t, double>(),
                     careful);
  }
  if (scale < 0 || scale > 22 || width < 8) return careful;
  Column divisor = Column::Fixed(sizeof(double), 1);
  *divisor.as<double>() = static_cast<double>(PowerOfTen(scale));
  return BlockWise(width == 8 ? Dividing<int64_t>() : Dividing<Int128>(), careful,
                   Literal(divisor, arrow::float64()));
}

Compute ExactToFloat(int scale) {
  return RowKernel([scale](Int128 value) {
    if (scale == 0) return static_cast<float>(value);
    // Going through a double would round twice.
    std::array<char, 64> text{};
    float result = 0;
    fast_float::from_chars(text.data(), fmt::format_to(text.data(), "{}e{}", value, -scale),
                           result);
    return result;
  });
}

Compute DoubleToExact(const TypePtr& to) {
  const Range<Int128> range = RangeOfType(*to);
  if (IsDecimal(to)) {
    return RowKernel([range, scale = ScaleOf(to)](double value) {
      return Within(range, DoubleToDecimal(value, scale));
    });
  }
  return RowKernel([least = static_cast<double>(range.min),
                    most = static_cast<double>(range.max)](double value) -> std::optional<Int128> {
    if (!(std::trunc(value) >= least && std::trunc(value) <= most)) return std::nullopt;
    return value >= 0x1p63 ? INT64_MAX : static_cast<int64_t>(value);
  });
}

}  // namespace

Conversion Unchanged() {
  return {[](const Inputs& in) { return in.columns[0]; }, false};
}

Conversion NumberConversion(const TypePtr& from, const TypePtr& to) {
  using arrow::Type;
  if (from->id() == Type::FLOAT) {
    if (to->id() != Type::DOUBLE) return {};
    return {[](const Inputs& in) {
              return *RunBlocks(Widening<float, double>(), in.columns[0], in.columns[0], 8,
                                in.rows);
            },
            false};
  }
  if (from->id() == Type::DOUBLE) {
    if (to->id() == Type::FLOAT) {
      return {RowKernel([](double value) { return static_cast<float>(value); }), false};
    }
    if (to->id() == Type::BOOL) return {RowKernel([](double value) { return value != 0; }), false};
    return {DoubleToExact(to)};
  }
  if (to->id() == Type::BOOL) return {RowKernel([](Int128 value) { return value != 0; }), false};
  if (to->id() == Type::DOUBLE) return {ExactToDouble(from), false};
  if (to->id() == Type::FLOAT) return {ExactToFloat(ScaleOf(from)), false};
  return ExactToExact(from, to);
}

}  // namespace riffle
