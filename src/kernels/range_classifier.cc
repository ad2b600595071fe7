#include "kernels/range_classifier.h"

#include <algorithm>
#include <ranges>

#include "columns/take.h"

namespace riffle {
namespace {

bool IsWideNumber(const KeyColumn& key) { return !key.compares_as_text() && key.type.width > 8; }

/// A word for each value that tells most of them apart, and is never out of their order.
void LoadTellingWords(const KeyColumn& key, size_t shared_bytes, uint64_t* out) {
  if (!IsWideNumber(key)) {
    key.LoadWords(shared_bytes, nullptr, key.values.size, out);
    return;
  }
  // The high words of decimals are mostly all alike, so take the value, clamped to 64 bits.
  const int limbs = key.type.width / sizeof(int64_t);
  for (int64_t row = 0; row < key.values.size; ++row) {
    const int64_t* value = key.values.as<int64_t>() + row * limbs;
    bool fits = true;
    for (int limb = 1; limb < limbs; ++limb) fits &= value[limb] == value[0] >> 63;
    const int64_t clamped = fits ? value[0] : value[limbs - 1] < 0 ? INT64_MIN : INT64_MAX;
    out[row] = clamped ^ (key.descending ? INT64_MAX : INT64_MIN);
  }
}

}  // namespace

/// The rows that so far equal some splitters: row rows[i] those from begins[i] to ends[i].
struct RangeClassifier::Ties {
  explicit Ties(size_t capacity)
      : rows(capacity + 1), begins(capacity + 1), ends(capacity + 1), words(capacity) {}

  void Add(uint32_t row, uint32_t begin, uint32_t end) {
    rows[count] = row;
    begins[count] = begin;
    ends[count] = end;
    count += begin < end;
  }

  /// Replaces each tie's splitters by equal_range(i, begin, end) of them.
  template <class EqualRange>
  void Narrow(uint32_t* ranges, EqualRange equal_range) {
    for (size_t i = 0, before = std::exchange(count, 0); i < before; ++i) {
      const auto [begin, end] = equal_range(i, begins[i], ends[i]);
      ranges[rows[i]] = begin;
      Add(rows[i], begin, end);
    }
  }

  /// Narrows by `words`. Nearly all ties are with one or two splitters, which takes no branch.
  void NarrowByWords(const std::vector<uint64_t>& splitters, uint32_t* ranges) {
    const uint64_t* sorted = splitters.data();
    Narrow(ranges, [&](size_t i, uint32_t begin, uint32_t end) -> std::pair<uint32_t, uint32_t> {
      const uint64_t word = words[i];
      const uint64_t first = sorted[begin];
      const uint64_t last = sorted[end - 1];
      if (end - begin <= 2 || first == last) {
        const uint32_t others = end - begin - 1;
        return {begin + others * (first < word) + (last < word),
                begin + others * (first <= word) + (last <= word)};
      }
      const auto [low, high] = std::equal_range(sorted + begin, sorted + end, word);
      return {low - sorted, high - sorted};
    });
  }

  size_t count = 0;
  PoolVector<uint32_t> rows;
  PoolVector<uint32_t> begins;
  PoolVector<uint32_t> ends;
  PoolVector<uint64_t> words;
};

RangeClassifier::RangeClassifier(Keys splitters, std::vector<uint64_t> positions)
    : splitters_(std::move(splitters)), positions_(std::move(positions)) {
  const size_t count = positions_.size();
  for (KeyColumn& key : splitters_) {
    key.values = Decoded(key.values);
    Level& level = levels_.emplace_back(std::vector<uint64_t>(count));
    key.LoadNullWords(nullptr, count, level.null_words.data());
    for (size_t offset = 0; !key.compares_as_text() && offset < key.type.width;
         offset = key.NextOffset(offset)) {
      key.LoadWords(offset, nullptr, count, level.value_words.emplace_back(count).data());
    }
  }

  const KeyColumn& first = splitters_[0];
  values_end_ = count;
  while (values_begin_ < values_end_ && first.values.IsNull(values_begin_)) ++values_begin_;
  while (values_begin_ < values_end_ && first.values.IsNull(values_end_ - 1)) --values_end_;
  if (values_begin_ == values_end_ && !first.nulls_first) values_begin_ = values_end_ = 0;
  if (first.compares_as_text() && values_begin_ < values_end_) {
    const std::string_view low = first.values.BytesAt(values_begin_);
    const std::string_view high = first.values.BytesAt(values_end_ - 1);
    shared_prefix_ = {low.begin(), std::ranges::mismatch(low, high).in1};
  }
  first_words_.resize(count + 1);
  LoadTellingWords(first, shared_prefix_.size(), first_words_.data());
  index_.emplace(std::span(first_words_).subspan(values_begin_, values_end_ - values_begin_));
  equal_end_.assign(count + 1, values_end_);
  for (uint32_t next = values_end_; next-- > values_begin_ + 1;) {
    equal_end_[next - 1] = first_words_[next - 1] == first_words_[next] ? equal_end_[next] : next;
  }
}

PoolVector<uint32_t> RangeClassifier::Classify(const Keys& keys, uint64_t first_position) const {
  constexpr int64_t kChunkRows = 2048;  // The passes over a chunk stay in the L1 cache.
  const int64_t rows = keys[0].values.size;
  PoolVector<uint32_t> ranges(rows);
  Ties ties(kChunkRows);
  Keys chunk = keys;

  // A coded first key is placed once for each entry of its dictionary.
  const Column& first = keys[0].values;
  const bool by_entry = first.layout == Column::kCoded && first.dictionary->size <= rows;
  PoolVector<uint32_t> entry_begins;
  PoolVector<uint32_t> entry_ends;
  if (by_entry) {
    chunk[0].values = *first.dictionary;
    Ties entry_ties(first.dictionary->size);
    entry_begins.resize(first.dictionary->size);
    PlaceByFirstKey(chunk[0], entry_ties, entry_begins.data());
    entry_ends = entry_begins;
    for (size_t i = 0; i < entry_ties.count; ++i) {
      entry_ends[entry_ties.rows[i]] = entry_ties.ends[i];
    }
  }

  for (int64_t begin = 0; begin < rows; begin += kChunkRows) {
    const int64_t count = std::min(kChunkRows, rows - begin);
    for (size_t i = 0; i < keys.size(); ++i) chunk[i].values = keys[i].values.Slice(begin, count);
    ties.count = 0;
    uint32_t* out = &ranges[begin];
    if (by_entry) {
      for (uint32_t row = 0; const uint32_t code : Rows(chunk[0].values.codes(), count)) {
        ties.Add(row, out[row] = entry_begins[code], entry_ends[code]);
        ++row;
      }
    } else {
      PlaceByFirstKey(chunk[0], ties, out);
    }
    ClassifyChunk(chunk, first_position + begin, ties, out);
  }
  return ranges;
}

/// Places every row by the value of its first key, whether or not that is NULL.
void RangeClassifier::PlaceByFirstKey(const KeyColumn& key, Ties& ties, uint32_t* ranges) const {
  const size_t count = key.values.size;
  const uint64_t* words = ties.words.data();
  LoadTellingWords(key, shared_prefix_.size(), ties.words.data());
  index_->LowerBounds({words, count}, ranges);
  const uint64_t* first_words = first_words_.data();
  const uint32_t values_begin = values_begin_;
  const bool has_prefix = !shared_prefix_.empty();
  for (uint32_t row = 0; row < count; ++row) {
    const uint32_t begin = ranges[row] += values_begin;
    if (has_prefix && !key.values.BytesAt(row).starts_with(shared_prefix_)) {
      ties.Add(row, values_begin, values_end_);
    } else if (first_words[begin] == words[row]) {
      ties.Add(row, begin, equal_end_[begin]);
    }
  }
  NarrowByValue(0, key, /*first_word=*/IsWideNumber(key) ? 0 : 1, ties, ranges);
}

void RangeClassifier::ClassifyChunk(const Keys& keys, uint64_t first_position, Ties& ties,
                                    uint32_t* ranges) const {
  if (const Column& first = keys[0].values; first.validity) {
    using Bounds = std::pair<uint32_t, uint32_t>;
    ties.Narrow(ranges, [&](size_t i, uint32_t begin, uint32_t end) {
      return Bounds(begin, first.IsNull(ties.rows[i]) ? begin : end);
    });
    const auto [begin, end] =
        keys[0].nulls_first ? Bounds(0, values_begin_) : Bounds(values_end_, positions_.size());
    for (uint32_t row = 0; row < first.size; ++row) {
      if (first.IsNull(row)) ties.Add(row, ranges[row] = begin, end);
    }
  }
  for (size_t level = 1; level < keys.size() && ties.count > 0; ++level) {
    if (keys[level].values.validity || splitters_[level].values.validity) {
      keys[level].LoadNullWords(ties.rows.data(), ties.count, ties.words.data());
      ties.NarrowByWords(levels_[level].null_words, ranges);
    }
    NarrowByValue(level, keys[level], /*first_word=*/0, ties, ranges);
  }
  // Positions ascend, so a row usually lands where the one before it did.
  const uint64_t* positions = positions_.data();
  for (size_t i = 0, range = 0; i < ties.count; ++i) {
    const uint64_t position = first_position + ties.rows[i];
    const uint32_t begin = ties.begins[i];
    const uint32_t end = ties.ends[i];
    if (range <= begin || range >= end || positions[range - 1] > position ||
        positions[range] <= position) {
      range = end - begin == 1
                  ? begin + (positions[begin] <= position)
                  : std::upper_bound(positions + begin, positions + end, position) - positions;
    }
    ranges[ties.rows[i]] = range;
  }
}

void RangeClassifier::NarrowByValue(size_t level, const KeyColumn& key, size_t first_word,
                                    Ties& ties, uint32_t* ranges) const {
  const auto& words = levels_[level].value_words;
  for (size_t word = first_word; word < words.size(); ++word) {
    key.LoadWords(word * sizeof(uint64_t), ties.rows.data(), ties.count, ties.words.data());
    ties.NarrowByWords(words[word], ranges);
  }
  if (!key.compares_as_text()) return;
  const Column& splitters = splitters_[level].values;
  const auto before = [&](std::string_view a, std::string_view b) {
    return key.descending ? b < a : a < b;
  };
  ties.Narrow(ranges, [&](size_t i, uint32_t begin, uint32_t end) -> std::pair<uint32_t, uint32_t> {
    if (key.values.IsNull(ties.rows[i])) return {begin, end};
    const std::string_view text = key.values.BytesAt(ties.rows[i]);
    const auto value = [&](uint32_t splitter) { return splitters.BytesAt(splitter); };
    if (value(begin) == text && value(end - 1) == text) return {begin, end};
    const auto candidates = std::views::iota(begin, end);
    const auto equal = std::ranges::equal_range(candidates, text, before, value);
    return {begin + (equal.begin() - candidates.begin()),
            begin + (equal.end() - candidates.begin())};
  });
}

}  // namespace riffle
