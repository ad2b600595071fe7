#include <array>
#include <bit>
#include <cmath>

#include "base/simd.h"
#include "columns/ordered_bits.h"
#include "io/parquet/delta.h"
#include "io/parquet/dictionary_cost.h"
#include "io/parquet/leaf_encoder.h"

namespace riffle {
namespace {

using parquet::Encoding;

template <class Bits>
class NumberDictionary {
 public:
  /// Makes room for this many entries in all.
  void Reserve(size_t entries) {
    if (5 * entries < 2 * slots_.size()) return;
    slots_.assign(std::bit_ceil(4 * entries), 0);
    shift_ = 64 - std::countr_zero(slots_.size());
    const PoolVector<Bits> old = std::exchange(entries_, PoolVector<Bits>(1, 0));
    entries_.reserve(slots_.size() / 2);
    for (size_t i = 1; i < old.size(); ++i) Add(old[i]);
  }

  /// Most values are in the first slot that they try, which passes without branches find.
  void Encode(std::span<const Bits> values, uint32_t* codes) {
    constexpr size_t kChunk = 1024;
    std::array<uint32_t, kChunk> missed;
    for (size_t begin = 0; begin < values.size(); begin += kChunk) {
      const size_t end = std::min(begin + kChunk, values.size());
      Reserve(entries_.size() + end - begin);
      const uint32_t* slots = slots_.data();
      const Bits* entries = entries_.data();
      const int shift = shift_;
      for (size_t i = begin; i < end; ++i) {
        __builtin_prefetch(&slots[codes[i] = SlotOf(values[i], shift)]);
      }
      for (size_t i = begin; i < end; ++i) __builtin_prefetch(&entries[codes[i] = slots[codes[i]]]);
      size_t misses = 0;
      for (size_t i = begin; i < end; ++i) {
        missed[misses] = i;
        misses += (codes[i] == 0) | (entries[codes[i]] != values[i]);
        --codes[i];
      }
      for (const uint32_t i : std::span(missed).first(misses)) codes[i] = Add(values[i]) - 1;
    }
  }

  std::span<const Bits> entries() const { return std::span(entries_).subspan(1); }

 private:
  static size_t SlotOf(uint64_t value, int shift) {
    return (value ^ value >> 32) * 0x9E3779B97F4A7C15 >> shift;
  }

  uint32_t Add(Bits value) {
    size_t slot = SlotOf(value, shift_);
    for (; slots_[slot] != 0; slot = (slot + 1) & (slots_.size() - 1)) {
      if (entries_[slots_[slot]] == value) return slots_[slot];
    }
    entries_.push_back(value);
    return slots_[slot] = entries_.size() - 1;
  }

  PoolVector<uint32_t> slots_;                         // Places in the entries; 0 is an empty slot.
  PoolVector<Bits> entries_ = PoolVector<Bits>(1, 0);  // The first is unused.
  int shift_ = 0;
};

/// The range of the values, as unsigned numbers that sort as they do.
template <class Bits>
RIFFLE_SIMD Range<Bits> OrderedRange(const Bits* values, size_t count, ColumnType::Kind kind,
                                     Range<Bits> range) {
  const Bits sign = kind == ColumnType::kUnsigned ? 0 : kSignBit<Bits>;
  const Bits if_negative = kind == ColumnType::kFloat ? ~Bits{0} : 0;
  Bits min = range.min;
  Bits max = range.max;
  for (size_t i = 0; i < count; ++i) {
    const Bits negative = -(values[i] >> (8 * sizeof(Bits) - 1));
    const Bits ordered = values[i] ^ (sign | (negative & if_negative));
    min = ordered < min ? ordered : min;
    max = ordered > max ? ordered : max;
  }
  return {min, max};
}

template <class Bits>
std::string_view BytesOf(std::span<const Bits> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class Bits>
class Encoder final : public LeafEncoder {
 public:
  Encoder(StoredForm form, int64_t expected_rows, CodecChoice codec)
      : LeafEncoder(codec), form_(form), kind_(form.type().kind), expected_rows_(expected_rows) {}

  void Add(const Column& column) override {
    const Column dense = ValidValues(form_.FromHeld(column));
    const std::span<const Bits> values(dense.as<Bits>(), dense.size);
    if (!has_values_ && !values.empty()) {
      ChooseEncoding(values, static_cast<double>(dense.size) / column.size);
      has_values_ = true;
    }
    range_ = OrderedRange(values.data(), values.size(), kind_, range_);
    if (uses_dictionary_) {
      PoolVector<uint32_t> codes(values.size());
      dictionary_.Encode(values, codes.data());
      pages_.AddCodedPage(column, codes, dictionary_.entries().size());
      const int64_t entries = dictionary_.entries().size();
      uses_dictionary_ = !DictionaryHasFailed(entries, pages_.rows()) && !DeltasAreBetter(entries);
    } else if (uses_deltas_ && !values.empty()) {
      EncodeDeltas(values, pages_.BeginPage(column, values.size() * (delta_bits_ + 4) / 8 + 4096));
      pages_.EndPage(Encoding::DELTA_BINARY_PACKED);
    } else {
      pages_.BeginPage(column, values.size_bytes()).Append(BytesOf(values));
      pages_.EndPage(Encoding::PLAIN);
    }
  }

  int64_t bytes() const override { return pages_.bytes() + 2 * dictionary_.entries().size_bytes(); }

  std::vector<EncodedChunk> Finish() override {
    pages_.SetDictionary(Buffer::CopyOf(BytesOf(dictionary_.entries())),
                         dictionary_.entries().size());
    EncodedChunk chunk = pages_.Finish();
    if (has_values_) SetRange(chunk.statistics);
    return {std::move(chunk)};
  }

 private:
  void ChooseEncoding(std::span<const Bits> values, double values_per_row) {
    constexpr double kPlainBits = 8 * sizeof(Bits);
    const auto sample = values.first(std::min<size_t>(values.size(), kEncodingSampleValues));
    double best_bits = kPlainBits;
    if (kind_ != ColumnType::kFloat) {
      ByteWriter trial;
      EncodeDeltas(sample, trial);
      delta_bits_ = 8.0 * trial.size() / sample.size();
      uses_deltas_ = delta_bits_ < 0.9 * kPlainBits;
      if (uses_deltas_) best_bits = delta_bits_;
    }
    // A dictionary takes a lookup for each value, so it has to be clearly smaller.
    const DictionaryEstimate estimate = EstimateDictionary(
        {sample.begin(), sample.end()}, kPlainBits, expected_rows_ * values_per_row);
    uses_dictionary_ =
        estimate.bits_per_row < 0.6 * best_bits && !DeltasAreBetter(estimate.entries);
    if (uses_dictionary_) dictionary_.Reserve(estimate.entries);
  }

  /// Once a dictionary has left the cache, it takes ten times as long as deltas and saves little.
  bool DeltasAreBetter(int64_t entries) const { return uses_deltas_ && entries > 1 << 15; }

  void SetRange(parquet::EncodedStatistics& statistics) const {
    Bits min = range_.min;
    Bits max = range_.max;
    if (kind_ == ColumnType::kFloat) {
      min = FloatFromOrdered(min);
      max = FloatFromOrdered(max);
      // Readers disagree on where NaN sorts, so a range would make some of them skip it.
      if (std::max<Bits>(min << 1, max << 1) > Bits{kInfinityBits<Bits> << 1}) return;
      if (min == 0) min = kSignBit<Bits>;  // The format wants both zeros inside the range.
      if (max == kSignBit<Bits>) max = 0;
    } else if (kind_ == ColumnType::kSigned) {
      min ^= kSignBit<Bits>;
      max ^= kSignBit<Bits>;
    }
    statistics.set_min(std::string(BytesOf<Bits>({&min, 1})));
    statistics.set_max(std::string(BytesOf<Bits>({&max, 1})));
  }

  StoredForm form_;
  ColumnType::Kind kind_;
  int64_t expected_rows_;
  NumberDictionary<Bits> dictionary_;
  Range<Bits> range_{std::numeric_limits<Bits>::max(), 0};
  double delta_bits_ = 0;
  bool has_values_ = false;
  bool uses_dictionary_ = false;
  bool uses_deltas_ = false;
};

}  // namespace

std::unique_ptr<LeafEncoder> NumberEncoder(StoredForm form, int64_t expected_rows,
                                           CodecChoice codec) {
  if (form.type().width == sizeof(uint32_t)) {
    return std::make_unique<Encoder<uint32_t>>(form, expected_rows, codec);
  }
  return std::make_unique<Encoder<uint64_t>>(form, expected_rows, codec);
}

}  // namespace riffle
