#include <bit>
#include <cmath>

#include "base/simd.h"
#include "columns/ordered_bits.h"
#include "io/parquet/delta.h"
#include "io/parquet/dictionary_cost.h"
#include "io/parquet/page_writer.h"

namespace riffle {
namespace {

using parquet::Encoding;

template <class Bits>
class NumberDictionary {
 public:
  void Encode(std::span<const Bits> values, uint32_t* codes) {
    constexpr size_t kChunk = 1024;
    for (size_t begin = 0; begin < values.size(); begin += kChunk) {
      const size_t count = std::min(kChunk, values.size() - begin);
      if (3 * (entries_.size() + count) > slots_.size()) Grow();
      // Most values are in the first slot that they try, which a pass without branches finds.
      for (size_t i = begin; i < begin + count; ++i) codes[i] = slots_[SlotOf(values[i])];
      for (size_t i = begin; i < begin + count; ++i) {
        if (codes[i] == kEmpty || entries_[codes[i]] != values[i]) codes[i] = Add(values[i]);
      }
    }
  }

  std::span<const Bits> entries() const { return entries_; }

 private:
  static constexpr uint32_t kEmpty = UINT32_MAX;

  size_t SlotOf(uint64_t value) const {
    return (value ^ value >> 32) * 0x9E3779B97F4A7C15 >> shift_;
  }

  uint32_t Add(Bits value) {
    size_t slot = SlotOf(value);
    for (; slots_[slot] != kEmpty; slot = (slot + 1) & (slots_.size() - 1)) {
      if (entries_[slots_[slot]] == value) return slots_[slot];
    }
    entries_.push_back(value);
    return slots_[slot] = entries_.size() - 1;
  }

  void Grow() {
    slots_.assign(std::max<size_t>(8192, 4 * slots_.size()), kEmpty);
    shift_ = 64 - std::countr_zero(slots_.size());
    for (const Bits value : std::exchange(entries_, {})) Add(value);
  }

  PoolVector<uint32_t> slots_;
  PoolVector<Bits> entries_;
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
class Encoder final : public ChunkEncoder {
 public:
  Encoder(ColumnType::Kind kind, int64_t expected_rows, CodecChoice codec)
      : kind_(kind), expected_rows_(expected_rows), pages_(codec) {}

  void Add(const Column& column) override {
    const Column dense = ValidValues(column);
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
      uses_dictionary_ = !DictionaryHasFailed(dictionary_.entries().size(), pages_.rows());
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
  void ChooseEncoding(std::span<const Bits> values, double valid_share) {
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
    uses_dictionary_ = DictionaryBitsPerRow({sample.begin(), sample.end()}, kPlainBits,
                                            expected_rows_ * valid_share) < 0.6 * best_bits;
  }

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

  ColumnType::Kind kind_;
  int64_t expected_rows_;
  PageWriter pages_;
  NumberDictionary<Bits> dictionary_;
  Range<Bits> range_{std::numeric_limits<Bits>::max(), 0};
  double delta_bits_ = 0;
  bool has_values_ = false;
  bool uses_dictionary_ = false;
  bool uses_deltas_ = false;
};

}  // namespace

std::unique_ptr<ChunkEncoder> NumberEncoder(ColumnType type, int64_t expected_rows,
                                            CodecChoice codec) {
  if (type.width == sizeof(uint32_t))
    return std::make_unique<Encoder<uint32_t>>(type.kind, expected_rows, codec);
  return std::make_unique<Encoder<uint64_t>>(type.kind, expected_rows, codec);
}

}  // namespace riffle
