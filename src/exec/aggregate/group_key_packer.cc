#include "exec/aggregate/group_key_packer.h"

#include <bit>

#include "base/simd.h"
#include "columns/one_word.h"
#include "columns/take.h"

namespace riffle {
namespace {

constexpr int kMostBits = 63;

/// Empty if all are NULL.
template <class T>
RIFFLE_SIMD Range<T> RangeOfValid(const T* values, const uint8_t* valid, size_t count) {
  constexpr T kMin = std::numeric_limits<T>::min();
  constexpr T kMax = std::numeric_limits<T>::max();
  T min = kMax;
  T max = kMin;
  for (size_t i = 0; i < count; ++i) {
    const T mask = -T{valid[i] != 0};
    min = std::min<T>(min, (values[i] & mask) | (kMax & ~mask));
    max = std::max<T>(max, (values[i] & mask) | (kMin & ~mask));
  }
  return {min, max};
}

template <class T>
RIFFLE_SIMD void PackField(const T* values, const uint8_t* valid, size_t count, int dropped_bits,
                           uint64_t base, int shift, bool is_first, uint64_t* __restrict words) {
  const auto field = [=](int64_t value) { return ((value >> dropped_bits) - base + 1) << shift; };
  if (valid == nullptr && is_first) {
    for (size_t i = 0; i < count; ++i) words[i] = field(values[i]);
  } else if (valid == nullptr) {
    for (size_t i = 0; i < count; ++i) words[i] |= field(values[i]);
  } else {
    for (size_t i = 0; i < count; ++i) words[i] |= field(values[i]) & -uint64_t{valid[i]};
  }
}

}  // namespace

GroupKeyPacker::GroupKeyPacker(const std::vector<ColumnType>& types, int redundant_bits)
    : redundant_bits_(redundant_bits) {
  for (const ColumnType& type : types) fields_.push_back({type});
}

bool GroupKeyPacker::Field::HoldsAll() const {
  const uint64_t room = (uint64_t{1} << bits) - 1;
  return least > greatest || (least >= base && static_cast<uint64_t>(greatest) - base < room);
}

bool GroupKeyPacker::Field::Translates(const Column& key) const {
  return key.layout == Column::kCoded &&
         (key.dictionary == dictionary || key.dictionary->size <= 4 * key.size);
}

Column GroupKeyPacker::Field::CodesOf(const Column& key) {
  Column column = Column::Fixed(sizeof(uint32_t), key.size);
  column.validity = key.validity;
  if (!Translates(key)) {
    std::ranges::copy(texts.AddAll(Decoded(key)), column.codes());
    return column;
  }
  if (key.dictionary != dictionary) codes = texts.AddAll(*key.dictionary);
  dictionary = key.dictionary;
  Gather(reinterpret_cast<const char*>(codes.data()), sizeof(uint32_t), Rows(key.codes(), key.size),
         column.values.data());
  return column;
}

bool GroupKeyPacker::Suits(const Batch& keys) const {
  constexpr int64_t kFewRows = 1024;  // They say nothing about the batches to come.
  return std::ranges::equal(fields_, keys.columns, [](const Field& field, const Column& key) {
    if (!field.type.is_variable()) return IsOneWord(field.type);
    return key.size <= kFewRows || field.Translates(key);
  });
}

bool GroupKeyPacker::Pack(const Batch& keys, std::span<uint64_t> words) {
  if (keys.columns[0].validity) std::ranges::fill(words, 0);
  bool fits = true;
  int shift = 0;
  for (size_t i = 0; i < fields_.size() && keys.rows > 0; shift += fields_[i++].bits) {
    Field& field = fields_[i];
    const Column key = field.type.is_variable() ? field.CodesOf(keys.columns[i]) : keys.columns[i];
    WithIntegers(key, [&](const auto* values) {
      const auto [min, max] =
          key.validity ? RangeOfValid(values, key.valid(), key.size) : RangeOf(values, key.size);
      if (min > max) return;
      field.least = std::min(field.least, int64_t{min} >> redundant_bits_);
      field.greatest = std::max(field.greatest, int64_t{max} >> redundant_bits_);
      fits = fits && field.HoldsAll();
      if (!fits) return;
      PackField(values, key.valid(), key.size, redundant_bits_, field.base, shift, i == 0,
                words.data());
    });
  }
  return fits;
}

bool GroupKeyPacker::Widen() {
  bits_ = 0;
  for (Field& field : fields_) {
    if (!field.HoldsAll()) {
      const uint64_t span = static_cast<uint64_t>(field.greatest) - field.least;
      if (std::bit_width(span) >= kMostBits) return false;
      // Each time at least doubles the room, so it happens seldom.
      field.bits = std::max<int>(std::bit_width(span + 1), field.bits + 1);
      if (field.bits > kMostBits) return false;
      const auto margin = static_cast<int64_t>(((uint64_t{1} << field.bits) - 2 - span) / 2);
      field.base = std::max(field.least, INT64_MIN + margin) - margin;
    }
    bits_ += field.bits;
  }
  return bits_ <= kMostBits;
}

void GroupKeyPacker::CodeRepeatedText(Batch& keys) {
  for (size_t i = 0; i < fields_.size(); ++i) {
    Field& field = fields_[i];
    if (field.type.kind != ColumnType::kText || 4 * field.texts.size() >= keys.rows) continue;
    Column& key = keys.columns[i];
    key = field.CodesOf(key);
    key.layout = Column::kCoded;
    key.dictionary = field.texts.ToColumn();
  }
}

int64_t GroupKeyPacker::ByteSize() const {
  constexpr int64_t kBytesPerEntry = 80;
  int64_t bytes = 0;
  for (const Field& field : fields_) {
    bytes += field.texts.text_bytes() + field.texts.size() * kBytesPerEntry;
  }
  return bytes;
}

}  // namespace riffle
