#include "io/hdf5/decode.h"

#include <array>
#include <bit>

#include <arrow/type.h>

#include "base/error.h"
#include "base/simd.h"
#include "columns/nested_values.h"
#include "columns/ordered_bits.h"
#include "columns/text_dictionary.h"
#include "columns/value_text.h"
#include "io/codecs/encoding.h"

namespace riffle::hdf5 {
namespace {

/// A string of variable length as libhdf5 hands it over.
struct HeldText {
  const char* text;
};

template <class Bits>
RIFFLE_SIMD void SwapBytes(const char* __restrict in, int64_t count, Bits* __restrict out) {
  for (int64_t i = 0; i < count; ++i) {
    const auto bits = Load<Bits>(in + i * sizeof(Bits));
    if constexpr (sizeof(Bits) == 8) {
      out[i] = std::byteswap<uint64_t>(bits);
    } else {
      out[i] = std::byteswap<uint32_t>(bits) >> (32 - 8 * sizeof(Bits));
    }
  }
}

Column Numbers(const ElementType& type, const Buffer& bytes, int64_t count) {
  const auto width = static_cast<int>(type.size);
  if (!type.is_big_endian) return {.width = width, .size = count, .values = bytes};
  Column column = Column::Fixed(width, count);
  WithUnsigned(width, [&]<class Bits>(Bits) { SwapBytes(bytes.data(), count, column.as<Bits>()); });
  return column;
}

Column Booleans(const Buffer& bytes, int64_t count) {
  Column column = Column::Fixed(1, count);
  std::ranges::transform(bytes.view(), column.as<char>(), [](char byte) { return byte != 0; });
  return column;
}

template <class IsNull>
void MarkNulls(Column& column, const IsNull& is_null) {
  const Buffer validity = Buffer::Allocate(column.size);
  char* valid = validity.data();
  for (int64_t row = 0, count = column.size; row < count; ++row) valid[row] = !is_null(row);
  if (validity.view().contains('\0')) column.validity = validity;
}

Column Times(const ElementType& type, const Buffer& bytes, int64_t count) {
  constexpr int64_t kNotATime = INT64_MIN;
  const Column stored = Numbers(type, bytes, count);
  const auto at = [&](int64_t row) -> int64_t {
    return type.size == 4 ? stored.as<int32_t>()[row] : stored.as<int64_t>()[row];
  };
  const int width = type.type->byte_width();
  Column column = stored;
  if (type.to_ticks != nullptr || width != type.size) {
    column = Column::Fixed(width, count);
    for (int64_t row = 0; row < count; ++row) {
      const int64_t ticks = type.to_ticks != nullptr ? type.to_ticks(at(row)) : at(row);
      if (width == 8) {
        column.as<int64_t>()[row] = ticks;
      } else if (ticks == static_cast<int32_t>(ticks) || ticks == kNotATime) {
        column.as<int32_t>()[row] = static_cast<int32_t>(ticks);
      } else {
        Fail("the day {} is beyond the range of a DATE", ticks);
      }
    }
  }
  MarkNulls(column, [&](int64_t row) { return at(row) == kNotATime; });
  return column;
}

/// A value that has no label is spelt as its number.
Column Labels(const ElementType& type, const Buffer& bytes, int64_t count) {
  const ElementType& integer = type.children[0];
  TextDictionary dictionary;
  const auto code_of = [&](int64_t row) {
    const Buffer value = bytes.Slice(row * type.size, type.size);
    const auto label = type.labels.find(std::string(value.view()));
    if (label != type.labels.end()) return dictionary.Add(Buffer::CopyOf(label->second).view());
    return dictionary.Add(ToText(Numbers(integer, value, 1), integer.type).BytesAt(0));
  };
  const Column values = Numbers(integer, bytes, count);
  Column column = Column::Coded(count, nullptr);
  WithUnsigned(values.width, [&]<class Bits>(Bits) {
    std::array<std::optional<std::pair<Bits, uint32_t>>, 1024> recent;
    for (int64_t row = 0; row < count; ++row) {
      const Bits value = values.as<Bits>()[row];
      auto& known = recent[value % recent.size()];
      if (!known || known->first != value) known = {value, code_of(row)};
      column.codes()[row] = known->second;
    }
  });
  column.dictionary = dictionary.ToColumn();
  return column;
}

/// Both of these look at a word at a time, and so read past the value into the padding.
size_t LengthToFirstZero(const char* text, size_t width) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (size_t at = 0; at < width; at += 8) {
    const auto word = Load<uint64_t>(text + at);
    const uint64_t zeros = (word - kOnes) & ~word & kOnes << 7;
    if (zeros != 0) return std::min(width, at + std::countr_zero(zeros) / 8);
  }
  return width;
}

size_t LengthWithoutLastZeros(const char* text, size_t width) {
  size_t at = (width - 1) / 8 * 8;
  uint64_t word = Load<uint64_t>(text + at) & UINT64_MAX >> 8 * (at + 8 - width);
  while (word == 0 && at > 0) word = Load<uint64_t>(text + (at -= 8));
  return at + (std::bit_width(word) + 7) / 8;
}

Column FixedTexts(const ElementType& type, const Buffer& bytes, int64_t count) {
  Column column = Column::Text(count, bytes.owner());
  const size_t width = type.size;
  const H5T_str_t padding = type.padding;
  const char* text = bytes.data();
  for (std::string_view& value : std::span(column.texts(), count)) {
    size_t length = padding == H5T_STR_NULLTERM ? LengthToFirstZero(text, width)
                                                : LengthWithoutLastZeros(text, width);
    while (padding == H5T_STR_SPACEPAD && length > 0 && text[length - 1] == ' ') --length;
    value = {text, length};
    text += width;
  }
  return column;
}

/// `all` has the bytes of all values. If it is UTF-8, so are they, unless one splits a character.
void CheckUtf8(const Column& column, std::string_view all) {
  constexpr size_t kLongestQuote = 40;
  const std::span<const std::string_view> texts(column.texts(), column.size);
  const auto starts_midway = [](std::string_view text) {
    return !text.empty() && (text[0] & 0xC0) == 0x80;
  };
  if (FindInvalidUtf8(all) == std::string_view::npos &&
      std::ranges::none_of(texts, starts_midway)) {
    return;
  }
  for (const std::string_view text : texts) {
    if (FindInvalidUtf8(text) == std::string_view::npos) continue;
    Fail("the text \"{}\" is not UTF-8; name its encoding, as in --option encoding=latin1",
         text.substr(0, kLongestQuote));
  }
}

/// The bytes of values of variable length, one after another, and where each ends.
struct Gathered {
  Buffer bytes;
  PoolVector<size_t> ends;
};

Gathered GatherVariable(const ElementType& type, const Buffer& places, int64_t count,
                        GlobalHeap* heap) {
  const int64_t element_bytes = type.kind == ElementType::kText ? 1 : type.children[0].size;
  ByteWriter out;
  PoolVector<size_t> ends(count);
  for (int64_t row = 0; row < count; ++row) {
    const char* place = places.data() + row * type.size;
    if (heap != nullptr) {
      const std::string_view value = heap->At(place, element_bytes);
      out.Commit(CopyPadded(out.Reserve(value.size()), value));
    } else if (type.kind == ElementType::kSequence) {
      const auto sequence = Load<hvl_t>(place);
      out.Append({static_cast<const char*>(sequence.p), sequence.len * element_bytes});
    } else if (const char* text = Load<HeldText>(place).text) {
      out.Append(std::string_view(text));
    }
    ends[row] = BytesOfValues(1, static_cast<int64_t>(out.size()));
  }
  return {out.Finish(), std::move(ends)};
}

Column Texts(const ElementType& type, Buffer bytes, int64_t count, const ValueDecoder& decoder) {
  Column column;
  if (type.kind == ElementType::kFixedText) {
    column = FixedTexts(type, bytes, count);
  } else {
    const Gathered gathered = GatherVariable(type, bytes, count, decoder.heap);
    bytes = gathered.bytes;
    column = Column::TextFromEnds(bytes, gathered.ends);
  }
  const std::string& encoding = type.encoding.empty() ? decoder.encoding : type.encoding;
  if (encoding.empty() || encoding == "UTF-8") {
    CheckUtf8(column, bytes.view());
  } else {
    column = RewriteTexts(column, Utf8Converter(encoding));
  }
  if (type.null_text) {
    const std::string_view null_text = *type.null_text;
    MarkNulls(column, [&](int64_t row) { return column.texts()[row] == null_text; });
  }
  return column;
}

Column ListsOf(const ElementType& type, Buffer bytes, int64_t count, const ValueDecoder& decoder) {
  const ElementType& element = type.children[0];
  PoolVector<uint32_t> offsets(count + 1);
  offsets[0] = 0;
  if (type.kind == ElementType::kArray) {
    BytesOfValues(count, type.length);
    for (int64_t row = 1; row <= count; ++row) offsets[row] = row * type.length;
  } else {
    const Gathered gathered = GatherVariable(type, bytes, count, decoder.heap);
    bytes = gathered.bytes;
    for (int64_t row = 0; row < count; ++row) {
      offsets[row + 1] = gathered.ends[row] / std::max<int64_t>(element.size, 1);
    }
  }
  return MakeLists(offsets, decoder.Decode(element, bytes, offsets.back()), *element.type);
}

template <size_t kSize>
void CopyPiecesOf(const char* from, int64_t from_step, char* to, int64_t to_step, int64_t count) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * to_step, from + i * from_step, kSize);
}

}  // namespace

Column ValueDecoder::Decode(const ElementType& type, const Buffer& bytes, int64_t count) const {
  switch (type.kind) {
    case ElementType::kNumber:
      return Numbers(type, bytes, count);
    case ElementType::kBoolean:
      return Booleans(bytes, count);
    case ElementType::kEnum:
      return Labels(type, bytes, count);
    case ElementType::kTime:
      return Times(type, bytes, count);
    case ElementType::kFixedText:
    case ElementType::kText:
      return Texts(type, bytes, count, *this);
    case ElementType::kSequence:
    case ElementType::kArray:
      return ListsOf(type, bytes, count, *this);
    case ElementType::kStruct:
      break;
  }
  Batch members{count, {}};
  for (const ElementType& member : type.children) {
    members.columns.push_back(
        Decode(member, Extract(bytes, type.size, member.offset, member.size, count), count));
  }
  return MakeStructs(members, *type.type);
}

Buffer Extract(const Buffer& records, int64_t record_size, int64_t offset, int64_t size,
               int64_t count) {
  if (size == record_size) return records;
  Buffer pieces = Buffer::Allocate(size * count);
  CopyPieces(records.data() + offset, record_size, pieces.data(), size, size, count);
  return pieces;
}

void CopyPieces(const char* from, int64_t from_step, char* to, int64_t to_step, int64_t size,
                int64_t count) {
  if (size <= 8 && std::has_single_bit<uint64_t>(size)) {
    return WithUnsigned(static_cast<int>(size), [&]<class Bits>(Bits) {
      CopyPiecesOf<sizeof(Bits)>(from, from_step, to, to_step, count);
    });
  }
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * to_step, from + i * from_step, size);
}

}  // namespace riffle::hdf5
