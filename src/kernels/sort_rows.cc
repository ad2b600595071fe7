#include "kernels/sort_rows.h"

#include <bit>

#include <arrow/type_fwd.h>
#include <hwy/contrib/sort/vqsort.h>

#include "base/simd.h"
#include "columns/take.h"

namespace riffle {
namespace {

/// Appends the `bits` highest significant bits of each word's distance from `min`.
RIFFLE_SIMD void AppendBits(const uint64_t* words, size_t count, uint64_t min, int dropped_bits,
                            int bits, bool is_first, uint64_t* __restrict packed) {
  if (is_first) {
    for (size_t i = 0; i < count; ++i) packed[i] = (words[i] - min) >> dropped_bits;
  } else {
    for (size_t i = 0; i < count; ++i) {
      packed[i] = packed[i] << bits | (words[i] - min) >> dropped_bits;
    }
  }
}

RIFFLE_SIMD void AppendRows(const uint32_t* rows, size_t count, int row_bits,
                            uint64_t* __restrict packed) {
  for (size_t i = 0; i < count; ++i) packed[i] = packed[i] << row_bits | rows[i];
}

/// Returns whether any neighbours tie.
RIFFLE_SIMD bool ExtractRows(const uint64_t* packed, size_t count, int row_bits,
                             uint32_t* __restrict rows) {
  const uint64_t mask = (uint64_t{1} << row_bits) - 1;
  uint64_t closest = UINT64_MAX;
  rows[0] = packed[0] & mask;
  for (size_t i = 1; i < count; ++i) {
    rows[i] = packed[i] & mask;
    closest = std::min(closest, packed[i] ^ packed[i - 1]);
  }
  return closest <= mask;
}

/// Replaces coded text by the rank of each value, which is one short word.
void RankCodes(KeyColumn& key) {
  const Column& entries = *key.values.dictionary;
  const PoolVector<uint32_t> order = SortRows({KeyColumn(entries, arrow::binary())});
  Column ranks = Column::Fixed(sizeof(uint32_t), entries.size);
  for (uint32_t i = 0, rank = 0; i < entries.size; ++i) {
    if (i > 0 && entries.texts()[order[i]] != entries.texts()[order[i - 1]]) ++rank;
    ranks.as<uint32_t>()[order[i]] = rank;
  }
  Column ranked = Take(ranks, Rows(key.values.codes(), key.values.size));
  ranked.validity = key.values.validity;
  key.values = std::move(ranked);
  key.type = {ColumnType::kUnsigned, sizeof(uint32_t)};
}

class RowSorter {
 public:
  explicit RowSorter(const Keys& keys)
      : keys_(keys),
        order_(FirstRows(keys[0].values.size)),
        words_(order_.size()),
        packed_(order_.size()),
        row_bits_(std::bit_width(order_.size() - 1)) {}

  PoolVector<uint32_t> Sort() && {
    if (order_.size() > 1) pending_.push_back({0, static_cast<uint32_t>(order_.size()), {}});
    while (!pending_.empty()) {
      const Group group = pending_.back();
      pending_.pop_back();
      SortGroup(group);
    }
    return std::move(order_);
  }

 private:
  /// The next word to look at.
  struct Cursor {
    uint32_t key = 0;
    bool past_nulls = false;
    size_t offset = 0;
  };

  /// A range of the order whose rows agree in all words before the cursor.
  struct Group {
    uint32_t begin;
    uint32_t count;
    Cursor cursor;
  };

  /// Loads the word at the cursor; returns the cursor after it.
  Cursor LoadWords(Cursor cursor, const uint32_t* rows, size_t count) {
    const KeyColumn& key = keys_[cursor.key];
    uint64_t null_word = 0;
    if (key.values.validity) {
      if (!cursor.past_nulls) {
        key.LoadNullWords(rows, count, words_.data());
        return {cursor.key, true, 0};
      }
      // NULLs are already apart; borrowing a value's word keeps them from widening the range.
      uint32_t row = 0;
      size_t i = 0;
      while (i < count && key.values.IsNull(row = rows == nullptr ? i : rows[i])) ++i;
      if (i == count) {
        std::fill_n(words_.data(), count, 0);
        return {cursor.key + 1};
      }
      key.LoadWords(cursor.offset, &row, 1, &null_word);
    }
    const bool more = key.LoadWords(cursor.offset, rows, count, words_.data(), null_word);
    return more ? Cursor{cursor.key, true, key.NextOffset(cursor.offset)} : Cursor{cursor.key + 1};
  }

  void SortGroup(Group group) {
    constexpr int kLeastUsefulBits = 8;
    uint32_t* rows = &order_[group.begin];
    const bool is_input_order = std::exchange(is_first_group_, false);
    const int all_bits = 64 - row_bits_;
    int free_bits = all_bits;
    while (group.cursor.key < keys_.size() && free_bits >= kLeastUsefulBits) {
      const Cursor next = LoadWords(group.cursor, is_input_order ? nullptr : rows, group.count);
      const auto [min, max] = RangeOf(words_.data(), group.count);
      const int bits = std::bit_width(max - min);
      const int taken = std::min(bits, free_bits);
      if (taken > 0) {
        AppendBits(words_.data(), group.count, min, bits - taken, taken, free_bits == all_bits,
                   packed_.data());
      }
      free_bits -= taken;
      if (taken == bits) group.cursor = next;
    }
    if (free_bits == all_bits) return;

    AppendRows(rows, group.count, row_bits_, packed_.data());
    SortWords({packed_.data(), group.count});
    const bool has_ties = ExtractRows(packed_.data(), group.count, row_bits_, rows);
    if (has_ties && group.cursor.key < keys_.size()) QueueTies(group);
  }

  void QueueTies(const Group& group) {
    for (uint32_t begin = 0, end = 1; end <= group.count; ++end) {
      if (end < group.count && (packed_[end] ^ packed_[begin]) >> row_bits_ == 0) continue;
      if (end - begin > 1) pending_.push_back({group.begin + begin, end - begin, group.cursor});
      begin = end;
    }
  }

  const Keys& keys_;
  PoolVector<uint32_t> order_;
  PoolVector<uint64_t> words_;
  PoolVector<uint64_t> packed_;
  int row_bits_;
  bool is_first_group_ = true;
  PoolVector<Group> pending_;
};

}  // namespace

PoolVector<uint32_t> SortRows(Keys keys) {
  for (KeyColumn& key : keys) {
    if (key.values.layout == Column::kCoded && key.values.dictionary->size <= key.values.size) {
      RankCodes(key);
    }
  }
  return RowSorter(keys).Sort();
}

void SortWords(std::span<uint64_t> words) {
  if (std::ranges::is_sorted(words)) return;
  if (std::ranges::is_sorted(words, std::greater())) {
    return std::reverse(words.begin(), words.end());
  }
  hwy::VQSort(words.data(), words.size(), hwy::SortAscending());
}

void SelectWords(std::span<uint64_t> words, std::span<const uint32_t> places) {
  constexpr size_t kLeastWords = 256;
  constexpr size_t kMostPlaces = 10;
  if (words.size() < kLeastWords || places.size() > kMostPlaces) return SortWords(words);
  size_t settled = 0;
  for (const size_t place : places) {
    const std::span rest = words.subspan(settled);
    if (place == settled) {
      std::iter_swap(rest.begin(), std::ranges::find(rest, RangeOf(rest.data(), rest.size()).min));
    } else if (place > settled) {
      hwy::VQSelect(rest.data(), rest.size(), place - settled, hwy::SortAscending());
    }
    settled = place + 1;
  }
}

}  // namespace riffle
