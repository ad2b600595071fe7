#include "io/parquet/bit_packing.h"

#include <array>
#include <utility>

#include "base/buffer.h"

namespace riffle {
namespace {

// With the width known and the group unrolled, every shift is a constant.

template <class T, int kWidth>
void Pack(const T* __restrict values, size_t count, char* __restrict out) {
  for (const T* end = values + count; values != end; values += 8, out += kWidth) {
    std::array<uint64_t, kWidth / 8 + 1> words{};
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      const int word = i * kWidth / 64;
      const int shift = i * kWidth % 64;
      words[word] |= uint64_t{values[i]} << shift;
      if (shift + kWidth > 64) words[word + 1] |= uint64_t{values[i]} >> (-shift & 63);
    }
#pragma GCC unroll 8
    for (int word = 0; word < (kWidth + 7) / 8; ++word) Store(out + 8 * word, words[word]);
  }
}

template <class T, int kWidth>
void Unpack(const char* __restrict packed, size_t count, T* __restrict out) {
  constexpr uint64_t kMask = kWidth == 64 ? ~uint64_t{0} : (uint64_t{1} << (kWidth % 64)) - 1;
  for (const T* end = out + count; out != end; out += 8, packed += kWidth) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      const char* place = packed + i * kWidth / 8;
      const int shift = i * kWidth % 8;
      uint64_t value = Load<uint64_t>(place) >> shift;
      if (shift + kWidth > 64) value |= uint64_t{Load<uint8_t>(place + 8)} << (-shift & 63);
      out[i] = value & kMask;
    }
  }
}

template <class T>
using Widths = std::make_integer_sequence<int, 8 * sizeof(T) + 1>;

}  // namespace

template <class T>
void PackBits(const T* values, size_t count, int width, char* out) {
  static constexpr auto kByWidth = []<int... kWidths>(std::integer_sequence<int, kWidths...>) {
    return std::array{&Pack<T, kWidths>...};
  }(Widths<T>());
  kByWidth[width](values, count, out);
}

template <class T>
void UnpackBits(const char* packed, size_t count, int width, T* out) {
  static constexpr auto kByWidth = []<int... kWidths>(std::integer_sequence<int, kWidths...>) {
    return std::array{&Unpack<T, kWidths>...};
  }(Widths<T>());
  kByWidth[width](packed, count, out);
}

template void PackBits(const uint32_t*, size_t, int, char*);
template void PackBits(const uint64_t*, size_t, int, char*);
template void UnpackBits(const char*, size_t, int, uint32_t*);
template void UnpackBits(const char*, size_t, int, uint64_t*);

}  // namespace riffle
