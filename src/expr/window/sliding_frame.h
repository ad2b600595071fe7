#pragma once

#include <cstdint>

#include "base/buffer.h"

namespace riffle {

/// Merges the cells of a frame of rows, in their order. While frames move forwards, each costs a
/// constant time however long it is; and nothing is ever subtracted, so floats do not cancel.
///
///   front_              middle_            back_end_
///     | a merger for each |  one merger of all  |
///     | row, up to middle_|                     |
///
/// Cell{} stands for no rows, cell_at(row) for one, and merge(cell, later) adds to `cell`.
template <class CellAt, class Merge>
class SlidingFrame {
 public:
  using Cell = std::invoke_result_t<CellAt, uint32_t>;

  SlidingFrame(CellAt cell_at, Merge merge) : cell_at_(cell_at), merge_(merge) {}

  /// `end` is excluded.
  [[gnu::always_inline]] Cell MoveTo(uint32_t begin, uint32_t end) {
    if (begin >= end) return Cell{};
    if (begin < front_ || begin > middle_ || end < back_end_) [[unlikely]] {
      Restart(begin, end);
    }
    while (back_end_ < end) merge_(back_, cell_at_(back_end_++));
    if (begin == middle_) return back_;
    Cell cell = up_to_middle_[begin - front_];
    merge_(cell, back_);
    return cell;
  }

 private:
  [[gnu::always_inline]] void Restart(uint32_t begin, uint32_t end) {
    const bool overlaps = begin < back_end_;
    front_ = begin;
    middle_ = back_end_ = overlaps ? end : begin;
    back_ = Cell{};
    if (up_to_middle_.size() < middle_ - front_) up_to_middle_.resize(middle_ - front_);
    Cell later{};
    for (uint32_t row = middle_; row-- > front_;) {
      Cell cell = cell_at_(row);
      merge_(cell, later);
      up_to_middle_[row - front_] = later = cell;
    }
  }

  CellAt cell_at_;
  Merge merge_;
  uint32_t front_ = 0;
  uint32_t middle_ = 0;
  uint32_t back_end_ = 0;
  Cell back_{};
  PoolVector<Cell> up_to_middle_;
};

}  // namespace riffle
