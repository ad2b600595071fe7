#pragma once

#include "base/buffer.h"

namespace riffle {

/// a == b. Most keys are short, and two overlapping loads compare those without a call.
inline bool SameBytes(std::string_view a, std::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  const auto ends_are_same = [&]<class Word>(Word) {
    const auto difference = [&](size_t at) { return Load<Word>(&a[at]) ^ Load<Word>(&b[at]); };
    return (difference(0) | difference(size - sizeof(Word))) == 0;
  };
  if (size < 4 || size > 32) return a == b;
  if (size < 8) return ends_are_same(uint32_t{});
  return size <= 16 ? ends_are_same(uint64_t{}) : ends_are_same(__uint128_t{});
}

}  // namespace riffle
