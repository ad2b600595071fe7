#pragma once

#include <cstddef>
#include <cstdint>

// Parquet's bit packing: values of `width` bits, lowest bit first, in groups of eight values.
// Both directions may touch up to eight bytes past the packed data.

namespace riffle {

/// `count` is a multiple of eight, and each value fits the width. T is uint32_t or uint64_t.
template <class T>
void PackBits(const T* values, size_t count, int width, char* out);

template <class T>
void UnpackBits(const char* packed, size_t count, int width, T* out);

/// The same with SIMD, for which both sides must be padded.
void UnpackWords(const char* packed, size_t count, int width, uint32_t* out);

}  // namespace riffle
