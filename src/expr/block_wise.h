#pragma once

#include "base/simd.h"
#include "expr/kernel.h"

// Fast paths: loops without branches, which the compiler vectorises. They run on NULL rows too.

namespace riffle {

/// Computes `count` results. True means that some may be wrong, by an overflow for example.
using BlockFunction = bool (*)(const char* a, const char* b, char* out, int64_t count);

/// `Step` is a lambda's type: (A, B, Result&) gives an unsigned word that is 0 if all is well.
template <class A, class B, class Result, class Step>
RIFFLE_SIMD bool BlockLoop(const char* __restrict a, const char* __restrict b, char* __restrict out,
                           int64_t count) {
  Result result{};
  decltype(Step{}(A{}, B{}, result)) doubt = 0;
  for (int64_t i = 0; i < count; ++i) {
    doubt |= Step{}(Load<A>(a + i * sizeof(A)), Load<B>(b + i * sizeof(B)), result);
    Store(out + i * sizeof(Result), result);
  }
  return doubt != 0;
}

template <class A, class B, class Result, class Step>
BlockFunction BlockOf(Step /*step*/) {
  return BlockLoop<A, B, Result, Step>;
}

/// Either column may be a constant. None if in doubt.
std::optional<Column> RunBlocks(BlockFunction block, const Column& a, const Column& b, int width,
                                int64_t rows);

/// Tries `block`, if there is one, and falls back on `careful`. With one argument, `block` gets
/// `operand` as its second.
Compute BlockWise(BlockFunction block, Compute careful, const ExprPtr& operand = nullptr);

}  // namespace riffle
