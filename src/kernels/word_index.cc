#include "kernels/word_index.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/simd.h"

namespace riffle {
namespace {

RIFFLE_SIMD void FindCells(const uint64_t* words, size_t count, uint64_t min, int shift,
                           uint64_t last_cell, uint32_t* __restrict cells) {
  for (size_t i = 0; i < count; ++i) {
    cells[i] = std::min((std::max(words[i], min) - min) >> shift, last_cell);
  }
}

}  // namespace

WordIndex::WordIndex(std::span<const uint64_t> sorted) : padded_(sorted.begin(), sorted.end()) {
  constexpr int kMostCellBits = 14;
  cell_begin_ = {0};
  if (sorted.empty()) return;
  min_ = sorted.front();
  const int cell_bits = std::min<int>(std::bit_width(sorted.size()) + 4, kMostCellBits);
  shift_ = std::max<int>(0, std::bit_width(sorted.back() - min_) - cell_bits);
  cell_begin_.assign(((sorted.back() - min_) >> shift_) + 1, 0);
  for (const uint64_t word : sorted) ++cell_begin_[(word - min_) >> shift_];
  first_step_ = std::bit_floor(std::ranges::max(cell_begin_));
  for (uint32_t begin = 0; uint32_t& cell : cell_begin_) begin += std::exchange(cell, begin);
  padded_.resize(sorted.size() + 2 * first_step_, UINT64_MAX);
}

void WordIndex::LowerBounds(std::span<const uint64_t> words, uint32_t* out) const {
  FindCells(words.data(), words.size(), min_, shift_, cell_begin_.size() - 1, out);
  const uint32_t* cell_begin = cell_begin_.data();
  const uint64_t* sorted = padded_.data();
  for (size_t i = 0; i < words.size(); ++i) out[i] = cell_begin[out[i]];
  for (uint32_t step = first_step_; step > 0; step /= 2) {
    for (size_t i = 0; i < words.size(); ++i) {
      out[i] += step & -static_cast<uint32_t>(sorted[out[i] + step - 1] < words[i]);
    }
  }
}

}  // namespace riffle
