#include "kernels/hash_index.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "base/byte_size.h"
#include "kernels/sort_rows.h"

namespace riffle {
namespace {

class TableIndex final : public HashIndex {
 public:
  TableIndex(std::span<const uint64_t> hashes, Rows rows, const Shares& shares)
      // A small table can afford to be sparse, so that nearly every search ends at its first slot.
      : size_(std::max({2 * rows.size(), std::min<size_t>(8 * rows.size(), 16 * kKiB), size_t{1}})),
        slots_(size_ + 1) {
    PoolVector<uint32_t> slot_of(rows.size());
    std::mutex mutex;
    std::vector<uint32_t> strays;
    shares(slots_.size(), [&](size_t begin, size_t end) {
      std::vector<uint32_t> own_strays;
      const size_t distinct = FillShare(hashes, rows, begin, end, slot_of.data(), own_strays);
      const std::lock_guard lock(mutex);
      distinct_ += distinct;
      strays.append_range(own_strays);
    });
    for (const uint32_t i : strays) {
      const uint64_t hash = hashes[rows[i]];
      size_t place = Home(hash);
      while (IsOthers(place, hash)) place = Next(place);
      distinct_ += Insert(slot_of[i] = place, hash, i);
    }
    rows_.assign(rows.begin(), rows.end());
    if (is_unique()) return;
    for (uint32_t end = 0; Slot& slot : slots_) slot.match.begin = end += slot.match.count;
    for (size_t i = rows.size(); i-- > 0;) {
      __builtin_prefetch(&slots_[slot_of[i - std::min(i, kAhead)]]);
      rows_[--slots_[slot_of[i]].match.begin] = rows[i];
    }
  }

  int64_t ByteSize() const override {
    return slots_.size() * sizeof(Slot) + rows_.size() * sizeof(uint32_t);
  }

  /// Tries one slot for all hashes, then the next for those that are left, without branching.
  /// Those are picked out in a loop of their own, so that no load waits for an earlier one.
  void Find(std::span<const uint64_t> hashes, Match* out) const override {
    std::array<uint32_t, kChunk> searches;
    std::array<uint32_t, kChunk + kAhead> places{};
    std::array<uint8_t, kChunk> goes_on;
    const Slot* slots = slots_.data();
    for (size_t begin = 0; begin < hashes.size(); begin += kChunk) {
      size_t count = std::min(kChunk, hashes.size() - begin);
      for (size_t i = 0; i < count; ++i) {
        searches[i] = begin + i;
        places[i] = Home(hashes[begin + i]);
      }
      while (count > 0) {
        for (size_t i = 0; i < count; ++i) {
          __builtin_prefetch(&slots[places[i + kAhead]]);
          const Slot& slot = slots[places[i]];
          out[searches[i]] = slot.match;
          goes_on[i] = (slot.match.count != 0) & (slot.hash != hashes[searches[i]]);
        }
        for (size_t i = 0, before = std::exchange(count, 0); i < before; count += goes_on[i++]) {
          searches[count] = searches[i];
          places[count] = Next(places[i]);
        }
      }
    }
  }

 private:
  static constexpr size_t kAhead = 64;
  static constexpr size_t kChunk = 1024;

  struct Slot {
    uint64_t hash;
    Match match;
  };

  /// The high bits chose the partition, so the low ones choose the slot.
  size_t Home(uint64_t hash) const { return (hash & UINT32_MAX) * size_ >> 32; }
  size_t Next(size_t place) const { return place == size_ ? 0 : place + 1; }

  bool IsOthers(size_t place, uint64_t hash) const {
    return slots_[place].match.count != 0 && slots_[place].hash != hash;
  }

  /// Returns 1 if the hash is new.
  size_t Insert(size_t place, uint64_t hash, uint32_t entry) {
    slots_[place] = {hash, {entry, slots_[place].match.count + 1}};
    return slots_[place].match.count == 1;
  }

  /// Inserts the rows whose home is among some slots, touching no others: those that find no room
  /// there become strays. Returns how many slots it has filled.
  size_t FillShare(std::span<const uint64_t> hashes, Rows rows, size_t begin, size_t end,
                   uint32_t* slot_of, std::vector<uint32_t>& strays) {
    std::fill_n(&slots_[begin], end - begin, Slot{});
    size_t distinct = 0;
    std::array<uint32_t, kChunk> own;
    std::array<uint32_t, kChunk> homes;
    for (size_t first = 0; first < rows.size(); first += kChunk) {
      size_t count = 0;
      for (size_t i = first; i < std::min(first + kChunk, rows.size()); ++i) {
        own[count] = i;
        homes[count] = Home(hashes[rows[i]]);
        count += homes[count] - begin < end - begin;
      }
      for (size_t i = 0; i < count; ++i) {
        __builtin_prefetch(&slots_[homes[std::min(i + kAhead, count - 1)]]);
        const uint64_t hash = hashes[rows[own[i]]];
        size_t place = homes[i];
        while (place < end && IsOthers(place, hash)) ++place;
        if (place == end) {
          strays.push_back(own[i]);
        } else {
          distinct += Insert(slot_of[own[i]] = place, hash, own[i]);
        }
      }
    }
    return distinct;
  }

  size_t size_;
  PoolVector<Slot> slots_;
};

PoolVector<uint32_t> Order(std::span<const uint64_t> hashes) {
  return SortRows({KeyColumn::OfWords(hashes)});
}

class MergeIndex final : public HashIndex {
 public:
  MergeIndex(std::span<const uint64_t> hashes, Rows rows) {
    PoolVector<uint64_t> own(rows.size());
    std::ranges::transform(rows, own.begin(), [&](uint32_t row) { return hashes[row]; });
    for (const uint32_t i : Order(own)) {
      if (hashes_.empty() || hashes_.back() != own[i]) {
        hashes_.push_back(own[i]);
        begins_.push_back(rows_.size());
      }
      rows_.push_back(rows[i]);
    }
    distinct_ = hashes_.size();
    hashes_.push_back(UINT64_MAX);  // An empty run that ends every search.
    begins_.resize(begins_.size() + 2, rows_.size());
  }

  void Find(std::span<const uint64_t> hashes, Match* out) const override {
    constexpr size_t kLeap = 16;
    const uint64_t* distinct = hashes_.data();
    size_t run = 0;
    for (const uint32_t search : Order(hashes)) {
      const uint64_t hash = hashes[search];
      while (run + kLeap < hashes_.size() && distinct[run + kLeap] < hash) run += kLeap;
      run += distinct[run] < hash;
      while (distinct[run] < hash) ++run;
      out[search] = {begins_[run], (begins_[run + 1] - begins_[run]) * (distinct[run] == hash)};
    }
  }

  int64_t ByteSize() const override {
    return hashes_.size() * sizeof(uint64_t) + (begins_.size() + rows_.size()) * sizeof(uint32_t);
  }

 private:
  PoolVector<uint64_t> hashes_;
  PoolVector<uint32_t> begins_;
};

}  // namespace

std::unique_ptr<HashIndex> HashIndex::Build(Method method, std::span<const uint64_t> hashes,
                                            Rows rows, const Shares& shares) {
  if (method == kMerge) return std::make_unique<MergeIndex>(hashes, rows);
  return std::make_unique<TableIndex>(hashes, rows, shares);
}

}  // namespace riffle
