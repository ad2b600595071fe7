#include <bit>
#include <cmath>

#include <arrow/type.h>

#include "expr/block_wise.h"
#include "expr/operators/arithmetic.h"
#include "expr/row_wise.h"

namespace riffle {
namespace {

using enum ArithmeticOperator;

/// Spark's pmod.
template <class T>
T Modulus(T remainder, T divisor) {
  return remainder < 0 && divisor > 0 ? remainder + divisor : remainder;
}

template <class T>
BlockFunction IntegerBlock(ArithmeticOperator op) {
  using Bits = std::make_unsigned_t<T>;
  constexpr int kSign = 8 * sizeof(T) - 1;
  switch (op) {
    case kAdd:
      return BlockOf<T, T, T>([](Bits a, Bits b, T& out) {
        out = static_cast<T>(a + b);
        return ((a ^ (a + b)) & (b ^ (a + b))) >> kSign;
      });
    case kSubtract:
      return BlockOf<T, T, T>([](Bits a, Bits b, T& out) {
        out = static_cast<T>(a - b);
        return ((a ^ b) & (a ^ (a - b))) >> kSign;
      });
    case kMultiply:
      return BlockOf<T, T, T>([](T a, T b, T& out) -> Bits {
        if constexpr (sizeof(T) == 8) return __builtin_mul_overflow(a, b, &out);
        out = static_cast<T>(int64_t{a} * b);
        return out != int64_t{a} * b;
      });
    // These leave divisors below 1 to the careful kernel.
    case kQuotient:
      return BlockOf<T, T, int64_t>([](T a, T b, int64_t& out) -> Bits {
        out = a / std::max<T>(b, 1);
        return b < 1;
      });
    case kRemainder:
      return BlockOf<T, T, T>([](T a, T b, T& out) -> Bits {
        out = a % std::max<T>(b, 1);
        return b < 1;
      });
    default:
      return BlockOf<T, T, T>([](T a, T b, T& out) -> Bits {
        out = Modulus<T>(a % std::max<T>(b, 1), b);
        return b < 1;
      });
  }
}

/// For operands of up to 64 bits.
std::optional<Int128> Exactly(ArithmeticOperator op, Int128 a, Int128 b) {
  if (op == kAdd) return a + b;
  if (op == kSubtract) return a - b;
  if (op == kMultiply) return a * b;
  if (b == 0) return std::nullopt;
  return op == kQuotient ? a / b : op == kRemainder ? a % b : Modulus(a % b, b);
}

/// For results that are never in doubt.
template <class T, class Combine>
BlockFunction SureBlock(Combine /*combine*/) {
  return BlockOf<T, T, T>([](T a, T b, T& out) {
    out = Combine()(a, b);
    return 0U;
  });
}

template <class T>
Compute SureSum(ArithmeticOperator op) {
  return BlockWise(op == kAdd ? SureBlock<T>(std::plus()) : SureBlock<T>(std::minus()), nullptr);
}

template <class T>
Compute FloatKernel(ArithmeticOperator op) {
  if (op == kAdd || op == kSubtract) return SureSum<T>(op);
  if (op == kMultiply) return BlockWise(SureBlock<T>(std::multiplies()), nullptr);
  Compute careful = RowKernel([op](T a, T b) -> std::optional<T> {
    if (b == 0) return std::nullopt;
    if (op == kDivide) return a / b;
    const T remainder = std::fmod(a, b);
    return op == kModulus && remainder < 0 ? std::fmod(remainder + b, b) : remainder;
  });
  if (op != kDivide) return careful;
  return BlockWise(BlockOf<T, T, T>([](T a, T b, T& out) -> uint64_t {
                     out = a / b;
                     return b == 0;
                   }),
                   careful);
}

Operation DecimalSum(ArithmeticOperator op, Request& call, Digits a, Digits b) {
  const int scale = std::max(a.scale, b.scale);
  const int precision = std::max(a.whole(), b.whole()) + scale + 1;
  const TypePtr type = AdjustedDecimal(precision, scale);
  if (precision <= kMostDigits) {
    const int width = TypeOf(*type).width;
    for (ExprPtr& arg : call.args) {
      const bool is_alike =
          DigitsOf(*arg->type).scale == scale && TypeOf(*arg->type).width == width;
      if (!is_alike) arg = CastTo(arg, type);
    }
    return {type, width == 8 ? SureSum<uint64_t>(op) : SureSum<__uint128_t>(op), false};
  }
  return {type, RowKernel([=, kept = DigitsOf(*type).scale](Int128 x, Int128 y) {
            return AddAtScale({x, a.scale}, {op == kAdd ? y : -y, b.scale}, kept);
          })};
}

/// Most products that a type gives 128 bits fit in 64, where they are vectorised. Failing that,
/// the product of two values of 64 bits has at most 38 digits.
template <class A, class B>
RIFFLE_SIMD bool WideProduct(const char* __restrict a, const char* __restrict b,
                             char* __restrict out, int64_t count) {
  uint64_t a_bits = 0;
  uint64_t b_bits = 0;
  uint64_t upper_bits = 0;
  for (int64_t i = 0; i < count; ++i) {
    const auto x = Load<int64_t>(a + i * sizeof(A));
    const auto y = Load<int64_t>(b + i * sizeof(B));
    if constexpr (sizeof(A) > 8) upper_bits |= Load<int64_t>(a + i * sizeof(A) + 8) ^ (x >> 63);
    if constexpr (sizeof(B) > 8) upper_bits |= Load<int64_t>(b + i * sizeof(B) + 8) ^ (y >> 63);
    a_bits |= x ^ (x >> 63);
    b_bits |= y ^ (y >> 63);
    const auto product = static_cast<int64_t>(static_cast<uint64_t>(x) * y);
    Store(Store(out + i * sizeof(Int128), product), product >> 63);
  }
  if (std::bit_width(a_bits) + std::bit_width(b_bits) > 62) {
    for (int64_t i = 0; i < count; ++i) {
      Store(out + i * sizeof(Int128),
            Int128{Load<int64_t>(a + i * sizeof(A))} * Load<int64_t>(b + i * sizeof(B)));
    }
  }
  return upper_bits != 0;
}

BlockFunction ProductBlock(int a, int b, int result) {
  if (result == 8) return SureBlock<uint64_t>(std::multiplies());
  if (a == 8) return b == 8 ? WideProduct<int64_t, int64_t> : WideProduct<int64_t, Int128>;
  return b == 8 ? WideProduct<Int128, int64_t> : WideProduct<Int128, Int128>;
}

Operation DecimalProduct(const Request& call, Digits a, Digits b) {
  const TypePtr type = AdjustedDecimal(a.precision + b.precision + 1, a.scale + b.scale);
  const int dropped = a.scale + b.scale - DigitsOf(*type).scale;
  const BlockFunction block =
      ProductBlock(TypeOf(*call.type(0)).width, TypeOf(*call.type(1)).width, TypeOf(*type).width);
  return {type, BlockWise(dropped == 0 ? block : nullptr, RowKernel([dropped](Int128 x, Int128 y) {
                            return MultiplyShifted(x, y, dropped);
                          })),
          a.precision + b.precision > kMostDigits};
}

Operation DecimalRatio(Digits a, Digits b) {
  const int scale = std::max(6, a.scale + b.precision + 1);
  const TypePtr type = AdjustedDecimal(a.whole() + b.scale + scale, scale);
  return {type,
          RowKernel([shift = DigitsOf(*type).scale - a.scale + b.scale, range = RangeOfType(*type)](
                        Int128 x, Int128 y) { return Within(range, DivideShifted(x, y, shift)); })};
}

Operation DecimalQuotient(Digits a, Digits b) {
  return {arrow::int64(), RowKernel([shift = b.scale - a.scale](Int128 x, Int128 y) {
            const Int128 cut = *ShiftDigits(x, std::min(shift, 0), Rounding::kTowardZero);
            return Within({INT64_MIN, INT64_MAX},
                          DivideShifted(cut, y, std::max(shift, 0), Rounding::kTowardZero));
          })};
}

Operation DecimalRemainder(ArithmeticOperator op, Digits a, Digits b) {
  const int scale = std::max(a.scale, b.scale);
  const TypePtr type = AdjustedDecimal(std::min(a.whole(), b.whole()) + scale, scale);
  return {type, RowKernel([=, range = RangeOfType(*type)](Int128 x, Int128 y) {
            const std::optional<Int128> remainder = Remainder({x, a.scale}, {y, b.scale});
            if (op == kRemainder || !remainder || *remainder >= 0 || y < 0) return remainder;
            return Within(range, AddAtScale({*remainder, scale}, {y, b.scale}, scale));
          })};
}

}  // namespace

Operation IntegerOperation(ArithmeticOperator op, const TypePtr& type) {
  const TypePtr result = op == kQuotient ? arrow::int64() : type;
  const int width = type->byte_width();
  return {result, BlockWise(width == 8   ? IntegerBlock<int64_t>(op)
                            : width == 4 ? IntegerBlock<int32_t>(op)
                                         : nullptr,
                            RowKernel([op, range = RangeOfType(*result)](Int128 a, Int128 b) {
                              return Within(range, Exactly(op, a, b));
                            }))};
}

Operation FloatOperation(ArithmeticOperator op, const TypePtr& type) {
  return {type, type->byte_width() == 4 ? FloatKernel<float>(op) : FloatKernel<double>(op),
          op >= kDivide};
}

Operation DecimalOperation(ArithmeticOperator op, Request& call) {
  const Digits a = DigitsOf(*call.type(0));
  const Digits b = DigitsOf(*call.type(1));
  if (op == kAdd || op == kSubtract) return DecimalSum(op, call, a, b);
  if (op == kMultiply) return DecimalProduct(call, a, b);
  if (op == kDivide) return DecimalRatio(a, b);
  return op == kQuotient ? DecimalQuotient(a, b) : DecimalRemainder(op, a, b);
}

}  // namespace riffle
