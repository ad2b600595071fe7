#include "kernels/key_column.h"

#include <bit>

#include <arrow/type.h>

#include "base/simd.h"
#include "columns/nested_codec.h"
#include "columns/ordered_bits.h"

namespace riffle {
namespace {

template <class Bits, ColumnType::Kind kKind>
RIFFLE_SIMD void LoadNumbers(const Bits* values, const uint32_t* rows, size_t count, uint64_t flip,
                             uint64_t* __restrict out) {
  const auto word = [flip](Bits bits) {
    if constexpr (kKind == ColumnType::kFloat) bits = OrderedFloat(CanonicalFloat(bits));
    return bits ^ flip;
  };
  if (rows == nullptr) {
    for (size_t i = 0; i < count; ++i) out[i] = word(values[i]);
  } else {
    for (size_t i = 0; i < count; ++i) out[i] = word(values[rows[i]]);
  }
}

template <class Bits>
RIFFLE_SIMD std::pair<Bits, Bits> RangeOfValid(const Bits* values, const uint8_t* valid,
                                               size_t count, Bits sign) {
  Bits least = std::numeric_limits<Bits>::max();
  Bits greatest = 0;
  for (size_t i = 0; i < count; ++i) {
    const Bits if_null = valid == nullptr ? 0 : valid[i] - Bits{1};
    least = std::min<Bits>(least, (values[i] ^ sign) | if_null);
    greatest = std::max<Bits>(greatest, (values[i] ^ sign) & ~if_null);
  }
  return {least, greatest};
}

template <class TextAt>
bool LoadText(TextAt text_at, size_t offset, const uint32_t* rows, size_t count, uint64_t flip,
              uint64_t* __restrict out) {
  size_t longest = 0;
  for (size_t i = 0; i < count; ++i) {
    const std::string_view text = text_at(rows == nullptr ? i : rows[i]);
    const size_t begin = std::min(offset, text.size());
    const size_t left = std::min(text.size() - begin, sizeof(uint64_t));
    const uint64_t kept = ~(~uint64_t{0} >> 8 * std::min(left, KeyColumn::kTextBytesPerWord));
    out[i] = ((std::byteswap(Load<uint64_t>(text.data() + begin)) & kept) | left) ^ flip;
    longest = std::max(longest, left);
  }
  return longest > KeyColumn::kTextBytesPerWord;
}

}  // namespace

KeyColumn::KeyColumn(const Column& column, const TypePtr& logical_type, const SortKey& order)
    : values(column),
      type(TypeOf(*logical_type)),
      descending(order.descending),
      nulls_first(order.nulls_first) {
  if (type.kind == ColumnType::kNested && HoldsFloats(*logical_type)) {
    values = WithCanonicalFloats(column, logical_type);
  } else if (type.kind == ColumnType::kFixedBytes) {
    values.values = Buffer::CopyOf(column.values.view());  // Words are read past a value's end.
  }
}

KeyColumn KeyColumn::OfWords(std::span<const uint64_t> words) {
  return {{.width = sizeof(uint64_t),
           .size = std::ssize(words),
           .values = {words.data(), words.size_bytes(), nullptr}},
          arrow::uint64()};
}

std::pair<uint64_t, uint64_t> KeyColumn::WordRange() const {
  return WithUnsigned(type.width, [&]<class Bits>(Bits) -> std::pair<uint64_t, uint64_t> {
    return RangeOfValid<Bits>(values.as<Bits>(), values.valid(), values.size,
                              type.kind == ColumnType::kSigned ? kSignBit<Bits> : 0);
  });
}

bool KeyColumn::LoadWords(size_t offset, const uint32_t* rows, size_t count, uint64_t* out,
                          uint64_t null_word) const {
  const uint64_t flip = descending ? ~uint64_t{0} : 0;
  bool more = false;
  if (values.layout == Column::kText) {
    const std::string_view* texts = values.texts();
    more = LoadText([texts](size_t row) { return texts[row]; }, offset, rows, count, flip, out);
  } else if (compares_as_text()) {
    more = LoadText([this](size_t row) { return values.BytesAt(row); }, offset, rows, count, flip,
                    out);
  } else if (type.width > 8) {
    const char* limbs = values.values.data() + type.width - NextOffset(offset);
    const uint64_t limb_flip = flip ^ (offset == 0 ? kSignBit<uint64_t> : 0);
    for (size_t i = 0; i < count; ++i) {
      out[i] = Load<uint64_t>(limbs + (rows == nullptr ? i : rows[i]) * type.width) ^ limb_flip;
    }
    more = NextOffset(offset) < type.width;
  } else {
    WithUnsigned(type.width, [&]<class Bits>(Bits) {
      const uint64_t sign = type.kind == ColumnType::kSigned ? kSignBit<Bits> : 0;
      if (type.kind == ColumnType::kFloat) {
        LoadNumbers<Bits, ColumnType::kFloat>(values.as<Bits>(), rows, count, flip, out);
      } else {
        LoadNumbers<Bits, ColumnType::kUnsigned>(values.as<Bits>(), rows, count, flip ^ sign, out);
      }
    });
  }
  if (const uint8_t* valid = values.valid()) {
    for (size_t i = 0; i < count; ++i) {
      const uint64_t mask = -uint64_t{valid[rows == nullptr ? i : rows[i]]};
      out[i] = (out[i] & mask) | (null_word & ~mask);
    }
  }
  return more;
}

void KeyColumn::LoadNullWords(const uint32_t* rows, size_t count, uint64_t* out) const {
  const uint64_t flip = nulls_first ? 0 : 1;
  if (!values.validity) return std::fill(out, out + count, 1 ^ flip);
  LoadNumbers<uint8_t, ColumnType::kUnsigned>(values.valid(), rows, count, flip, out);
}

Keys KeysOf(const Batch& batch, const arrow::Schema& schema, std::span<const SortKey> keys) {
  Keys columns;
  for (const SortKey& key : keys) {
    columns.emplace_back(batch.columns[key.column], schema.field(key.column)->type(), key);
  }
  return columns;
}

std::vector<int> ColumnsOf(std::span<const SortKey> keys) {
  std::vector<int> columns;
  for (const SortKey& key : keys) columns.push_back(key.column);
  return columns;
}

}  // namespace riffle
