#include "kernels/dense_index.h"

#include <array>
#include <atomic>
#include <bit>

#include "base/simd.h"

namespace riffle {
namespace {

constexpr uint64_t kCellBits = 32;

struct Cell {
  uint32_t bits;
  uint32_t before;
};

/// For each number, how many smaller ones are present, and whether it is.
RIFFLE_SIMD void Locate(const Cell* cells, std::span<const uint64_t> numbers,
                        Match* __restrict out) {
  for (size_t i = 0; i < numbers.size(); ++i) {
    const Cell cell = cells[numbers[i] / kCellBits];
    const uint32_t bit = numbers[i] % kCellBits;
    out[i] = {cell.before + std::popcount(cell.bits & ((1U << bit) - 1)), cell.bits >> bit & 1};
  }
}

RIFFLE_SIMD void LocateWithoutGaps(uint64_t size, std::span<const uint64_t> numbers,
                                   Match* __restrict out) {
  for (size_t i = 0; i < numbers.size(); ++i) {
    out[i] = {static_cast<uint32_t>(numbers[i]), numbers[i] < size};
  }
}

RIFFLE_SIMD uint32_t CountBits(std::span<Cell> cells) {
  uint32_t count = 0;
  for (Cell& cell : cells) cell.before = std::exchange(count, count + std::popcount(cell.bits));
  return count;
}

class DenseIndex final : public HashIndex {
 public:
  DenseIndex(std::span<const uint64_t> numbers, uint64_t size, Rows rows, const Shares& shares)
      : size_(size), cells_(size / kCellBits + 1) {
    shares(cells_.size(),
           [&](size_t begin, size_t end) { std::fill_n(&cells_[begin], end - begin, Cell{}); });
    std::atomic<bool> ascends = true;
    shares(rows.size(), [&](size_t begin, size_t end) {
      if (!SetBits(numbers, rows, begin, end)) ascends = false;
    });
    distinct_ = CountBits(cells_);
    rows_.assign(rows.begin(), rows.end());
    if (ascends && is_unique()) return;

    PoolVector<uint32_t> ranks(rows.size());
    shares(rows.size(), [&](size_t begin, size_t end) {
      constexpr size_t kChunk = 1024;
      std::array<uint64_t, kChunk> chunk;
      std::array<Match, kChunk> found;
      for (; begin < end; begin += kChunk) {
        const size_t count = std::min(kChunk, end - begin);
        for (size_t i = 0; i < count; ++i) chunk[i] = numbers[rows[begin + i]];
        Rank(std::span(chunk).first(count), found.data());
        for (size_t i = 0; i < count; ++i) ranks[begin + i] = found[i].begin;
        for (size_t i = 0; i < count && is_unique(); ++i) rows_[found[i].begin] = rows[begin + i];
      }
    });
    if (is_unique()) return;
    begins_.assign(distinct_ + 2, 0);
    for (const uint32_t rank : ranks) ++begins_[rank];
    for (uint32_t end = 0; uint32_t& begin : begins_) begin = end += begin;
    for (size_t i = rows.size(); i-- > 0;) rows_[--begins_[ranks[i]]] = rows[i];
  }

  void Find(std::span<const uint64_t> numbers, Match* out) const override {
    Rank(numbers, out);
    if (is_unique()) return;
    const uint32_t* begins = begins_.data();
    for (Match& match : std::span(out, numbers.size())) {
      const uint32_t rank = match.begin & -match.count;
      match = {begins[rank], (begins[rank + 1] - begins[rank]) & -match.count};
    }
  }

  int64_t ByteSize() const override {
    return cells_.size() * sizeof(Cell) + (begins_.size() + rows_.size()) * sizeof(uint32_t);
  }

 private:
  /// Returns whether the numbers ascend, from the one before `begin` on.
  bool SetBits(std::span<const uint64_t> numbers, Rows rows, size_t begin, size_t end) {
    if (begin == end) return true;
    uint64_t last = numbers[rows[std::max<size_t>(begin, 1) - 1]];
    uint32_t bits = 0;
    const auto flush = [&] {
      std::atomic_ref(cells_[last / kCellBits].bits).fetch_or(bits, std::memory_order_relaxed);
      bits = 0;
    };
    bool ascends = true;
    for (const uint32_t row : rows.subspan(begin, end - begin)) {
      const uint64_t number = numbers[row];
      if (number / kCellBits != last / kCellBits) flush();
      bits |= 1U << number % kCellBits;
      ascends &= std::exchange(last, number) <= number;
    }
    flush();
    return ascends;
  }

  void Rank(std::span<const uint64_t> numbers, Match* out) const {
    if (distinct_ == size_) return LocateWithoutGaps(size_, numbers, out);
    Locate(cells_.data(), numbers, out);
  }

  uint64_t size_;
  PoolVector<Cell> cells_;
  PoolVector<uint32_t> begins_;  // By rank, unless each number has one row.
};

}  // namespace

std::unique_ptr<HashIndex> BuildDenseIndex(std::span<const uint64_t> numbers, uint64_t size,
                                           Rows rows, const Shares& shares) {
  return std::make_unique<DenseIndex>(numbers, size, rows, shares);
}

bool IsDense(uint64_t size, int64_t rows) {
  constexpr uint64_t kMostNumbersPerRow = 128;
  constexpr uint64_t kFewNumbers = 1 << 18;
  return size <= std::max(kFewNumbers, kMostNumbersPerRow * rows);
}

}  // namespace riffle
