#include "kernels/hash_index.h"

#include <algorithm>
#include <array>

#include <arrow/type_fwd.h>

#include "base/byte_size.h"
#include "kernels/sort_rows.h"

namespace riffle {
namespace {

class TableIndex final : public HashIndex {
 public:
  TableIndex(std::span<const uint64_t> hashes, Rows rows) {
    // A small table can afford to be sparse, so that nearly every search ends at its first slot.
    const size_t size =
        std::max({2 * rows.size(), std::min<size_t>(8 * rows.size(), 16 * kKiB), size_t{1}});
    slots_.assign(size + 1, Slot{});
    size_ = size;
    PoolVector<uint32_t> slot_of(rows.size());
    for (uint32_t i = 0; i < rows.size(); ++i) {
      __builtin_prefetch(
          &slots_[Home(hashes[rows[std::min<size_t>(i + kAhead, rows.size() - 1)]])]);
      const uint64_t hash = hashes[rows[i]];
      Slot& slot = slots_[slot_of[i] = Search(hash, Home(hash))];
      is_unique_ &= slot.match.count == 0;
      slot = {hash, {i, slot.match.count + 1}};
    }
    rows_.assign(rows.begin(), rows.end());
    if (is_unique_) return;
    for (uint32_t end = 0; Slot& slot : slots_) slot.match.begin = end += slot.match.count;
    for (size_t i = rows.size(); i-- > 0;) rows_[--slots_[slot_of[i]].match.begin] = rows[i];
  }

  /// Tries one slot for all hashes, then the next for those that are left, without branching.
  void Find(std::span<const uint64_t> hashes, Match* out) const override {
    constexpr size_t kChunk = 1024;
    std::array<uint32_t, kChunk> searches;
    std::array<uint32_t, kChunk> places;
    const Slot* slots = slots_.data();
    for (size_t begin = 0; begin < hashes.size(); begin += kChunk) {
      size_t count = std::min(kChunk, hashes.size() - begin);
      for (size_t i = 0; i < count; ++i) {
        searches[i] = begin + i;
        __builtin_prefetch(&slots[places[i] = Home(hashes[begin + i])], 0, 2);
      }
      while (count > 0) {
        for (size_t i = 0, before = std::exchange(count, 0); i < before; ++i) {
          const uint32_t search = searches[i];
          const Slot& slot = slots[places[i]];
          out[search] = slot.match;
          searches[count] = search;
          places[count] = Next(places[i]);
          count += (slot.match.count != 0) & (slot.hash != hashes[search]);
        }
      }
    }
  }

 private:
  static constexpr size_t kAhead = 16;

  struct Slot {
    uint64_t hash;
    Match match;
  };

  /// The high bits chose the partition, so the low ones choose the slot.
  size_t Home(uint64_t hash) const { return (hash & UINT32_MAX) * size_ >> 32; }
  size_t Next(size_t place) const { return place == size_ ? 0 : place + 1; }

  size_t Search(uint64_t hash, size_t place) const {
    while (slots_[place].match.count != 0 && slots_[place].hash != hash) place = Next(place);
    return place;
  }

  PoolVector<Slot> slots_;
  size_t size_;
};

PoolVector<uint32_t> Order(std::span<const uint64_t> hashes) {
  const Column column{.width = sizeof(uint64_t),
                      .size = std::ssize(hashes),
                      .values = {hashes.data(), hashes.size_bytes(), nullptr}};
  return SortRows({KeyColumn(column, arrow::uint64())});
}

class MergeIndex final : public HashIndex {
 public:
  MergeIndex(std::span<const uint64_t> hashes, Rows rows) {
    PoolVector<uint64_t> own(rows.size());
    std::ranges::transform(rows, own.begin(), [&](uint32_t row) { return hashes[row]; });
    for (const uint32_t i : Order(own)) {
      if (distinct_.empty() || distinct_.back() != own[i]) {
        distinct_.push_back(own[i]);
        begins_.push_back(rows_.size());
      }
      rows_.push_back(rows[i]);
    }
    is_unique_ = distinct_.size() == rows_.size();
    distinct_.push_back(UINT64_MAX);  // An empty run that ends every search.
    begins_.resize(begins_.size() + 2, rows_.size());
  }

  void Find(std::span<const uint64_t> hashes, Match* out) const override {
    constexpr size_t kLeap = 16;
    const uint64_t* distinct = distinct_.data();
    size_t run = 0;
    for (const uint32_t search : Order(hashes)) {
      const uint64_t hash = hashes[search];
      while (run + kLeap < distinct_.size() && distinct[run + kLeap] < hash) run += kLeap;
      run += distinct[run] < hash;
      while (distinct[run] < hash) ++run;
      out[search] = {begins_[run], (begins_[run + 1] - begins_[run]) * (distinct[run] == hash)};
    }
  }

 private:
  PoolVector<uint64_t> distinct_;
  PoolVector<uint32_t> begins_;
};

}  // namespace

std::unique_ptr<HashIndex> HashIndex::Build(Method method, std::span<const uint64_t> hashes,
                                            Rows rows) {
  if (method == kMerge) return std::make_unique<MergeIndex>(hashes, rows);
  return std::make_unique<TableIndex>(hashes, rows);
}

}  // namespace riffle
