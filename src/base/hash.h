#pragma once

#include <cstdint>
#include <string_view>

namespace riffle {

/// Scatters the bits of a word. It is a bijection, so equal results mean equal inputs.
constexpr uint64_t Mix(uint64_t word) {
  word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9;
  word = (word ^ (word >> 27)) * 0x94D049BB133111EB;
  return word ^ (word >> 31);
}

/// The random word number `index` of the sequence `seed`.
constexpr uint64_t RandomWord(uint64_t seed, uint64_t index) {
  return Mix(Mix(seed) + (index + 1) * 0x9E3779B97F4A7C15);
}

/// Maps a random word evenly onto [0, count), by its high bits.
constexpr uint64_t ScaleTo(uint64_t word, uint64_t count) {
  return static_cast<uint64_t>((static_cast<__uint128_t>(word) * count) >> 64);
}

uint64_t HashText(std::string_view text, uint64_t seed = 0);

}  // namespace riffle
