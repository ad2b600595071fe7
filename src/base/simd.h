#pragma once

#include <cstddef>
#include <cstdint>

/// Compiles a function for AVX-512, AVX2 and plain x86-64; the loader picks one for the processor.
/// Only for functions that never throw: GCC cannot unwind through its dispatcher.
#if defined(__x86_64__) && !defined(__clang__) && !defined(RIFFLE_SANITIZED)
#define RIFFLE_SIMD __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define RIFFLE_SIMD
#endif

namespace riffle {

template <class T>
struct Range {
  T min;
  T max;
};

/// The least and greatest of `count` values, which must be at least one.
template <class T>
RIFFLE_SIMD Range<T> RangeOf(const T* values, size_t count) {
  T min = values[0];
  T max = values[0];
  for (size_t i = 1; i < count; ++i) {
    min = values[i] < min ? values[i] : min;
    max = values[i] > max ? values[i] : max;
  }
  return {min, max};
}

}  // namespace riffle
