#pragma once

#include <concepts>
#include <cstdint>

namespace riffle {

template <std::unsigned_integral Bits>
constexpr Bits kSignBit = Bits{1} << (8 * sizeof(Bits) - 1);

/// The bits of infinity in the half, single or double format.
template <std::unsigned_integral Bits>
constexpr Bits kInfinityBits = static_cast<Bits>(sizeof(Bits) == 2   ? 0x7C00
                                                 : sizeof(Bits) == 4 ? 0x7F800000
                                                                     : 0x7FF0000000000000);

/// Makes a float's bits equal where Spark finds the values equal: one NaN, and no -0.0.
template <std::unsigned_integral Bits>
constexpr Bits CanonicalFloat(Bits bits) {
  constexpr Bits kQuietNan = kInfinityBits<Bits> | kInfinityBits<Bits> >> 1;
  const Bits magnitude = bits & ~kSignBit<Bits>;
  return magnitude > kInfinityBits<Bits> ? kQuietNan : magnitude == 0 ? 0 : bits;
}

/// Maps a float's bits to an unsigned number that sorts as the float does.
template <std::unsigned_integral Bits>
constexpr Bits OrderedFloat(Bits bits) {
  return bits & kSignBit<Bits> ? ~bits : bits | kSignBit<Bits>;
}

template <std::unsigned_integral Bits>
constexpr Bits FloatFromOrdered(Bits ordered) {
  return ordered & kSignBit<Bits> ? ordered ^ kSignBit<Bits> : ~ordered;
}

/// Calls `action` with a zero of the unsigned type that is `width` (1, 2, 4 or 8) bytes wide.
template <class Action>
decltype(auto) WithUnsigned(int width, Action&& action) {
  switch (width) {
    case 1:
      return action(uint8_t{});
    case 2:
      return action(uint16_t{});
    case 4:
      return action(uint32_t{});
    default:
      return action(uint64_t{});
  }
}

}  // namespace riffle
