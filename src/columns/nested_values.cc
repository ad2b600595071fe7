#include "columns/nested_values.h"

#include <optional>

#include <arrow/type.h>

#include "base/error.h"
#include "columns/one_word.h"
#include "columns/packed_value.h"
#include "columns/take.h"

namespace riffle {
namespace {

std::span<std::string_view> TextsOf(const Column& column) {
  return {column.texts(), static_cast<size_t>(column.size)};
}

/// Calls `action` with a constant for a type that IsOneWord, so that its loops do not test it.
template <class Action>
[[gnu::flatten]] void WithConstantType(ColumnType type, const Action& action) {
  WithUnsigned(type.width, [&]<class Bits>(Bits) {
    const auto as = [&]<ColumnType::Kind kKind> {
      action.template operator()<ColumnType{kKind, sizeof(Bits)}>();
    };
    if (type.kind == ColumnType::kSigned) return as.template operator()<ColumnType::kSigned>();
    if (type.kind == ColumnType::kFloat) return as.template operator()<ColumnType::kFloat>();
    as.template operator()<ColumnType::kUnsigned>();
  });
}

/// The same for any fixed type, with `action` taking a function that gives it.
template <class Action>
void WithFixedType(ColumnType type, const Action& action) {
  if (!IsOneWord(type)) return action([type] { return type; });
  WithConstantType(type, [&]<ColumnType kType> { action([] { return kType; }); });
}

Column PackedNumbers(const Column& values, ColumnType type) {
  const size_t step = 1 + type.width;
  const Buffer bytes = Buffer::Allocate(values.size * step);
  Column result = Column::Text(values.size, bytes.owner());
  WithFixedType(type, [&](auto type_of) {
    const char* in = values.values.data();
    char* out = bytes.data();
    for (std::string_view& text : TextsOf(result)) {
      *out = packed::kPresent;
      packed::Reorder<true>(type_of(), std::exchange(in, in + type_of().width), out + 1);
      text = {std::exchange(out, out + step), step};
    }
  });
  return result;
}

Column PackedTexts(const Column& values) {
  if (values.layout == Column::kCoded && values.dictionary->size < values.size) {
    return Take(PackedTexts(*values.dictionary), Rows(values.codes(), values.size));
  }
  ByteWriter out;
  PoolVector<size_t> ends(values.size);
  for (int64_t row = 0; row < values.size; ++row) {
    out.Append(packed::kPresent);
    if (!values.IsNull(row)) packed::AppendText(values.BytesAt(row), out);
    ends[row] = out.size();
  }
  return Column::TextFromEnds(out.Finish(), ends);
}

Column UnpackedNumbers(const Column& source, ColumnType type) {
  Column result = Column::Fixed(type.width, source.size);
  WithFixedType(type, [&](auto type_of) {
    char* out = result.values.data();
    for (const std::string_view value : TextsOf(source)) {
      if (packed::IsNull(value)) {
        std::memset(out, 0, type_of().width);
      } else {
        packed::Reorder<false>(type_of(), value.data() + 1, out);
      }
      out += type_of().width;
    }
  });
  return result;
}

Column UnescapedTexts(const Column& source) {
  ByteWriter out;
  PoolVector<size_t> ends(source.size);
  for (int64_t row = 0; row < source.size; ++row) {
    if (!packed::IsNull(source.texts()[row])) packed::ReadText(source.texts()[row].data() + 1, out);
    ends[row] = out.size();
  }
  return Column::TextFromEnds(out.Finish(), ends);
}

/// Text without zero bytes is used where it lies.
Column UnpackedTexts(const Column& source) {
  Column result = Column::Text(source.size, source.text_owner);
  std::string_view* out = result.texts();
  for (const std::string_view value : TextsOf(source)) {
    *out = packed::IsNull(value) ? EmptyText() : value.substr(1, value.size() - 3);
    if (out++->find('\0') != std::string_view::npos) return UnescapedTexts(source);
  }
  return result;
}

/// Packs numbers, of which none is NULL, straight into their lists.
Column ListsOfNumbers(Rows offsets, const Column& numbers, ColumnType type) {
  const int64_t rows = std::ssize(offsets) - 1;
  const Buffer bytes =
      Buffer::Allocate(int64_t{offsets.back() - offsets[0]} * (1 + type.width) + 2 * rows);
  Column lists = Column::Text(rows, bytes.owner());
  WithConstantType(type, [&]<ColumnType kType> {
    const char* values = numbers.values.data();
    const uint32_t* next_offset = offsets.data();
    char* out = bytes.data();
    for (std::string_view& list : TextsOf(lists)) {
      char* begin = out;
      *out++ = packed::kPresent;
      for (size_t i = next_offset[0], end = *++next_offset; i < end; ++i, out += 1 + kType.width) {
        *out = packed::kPresent;
        packed::Reorder<true>(kType, values + i * kType.width, out + 1);
      }
      *out++ = packed::kEnd;
      list = {begin, out};
    }
  });
  return lists;
}

/// The reverse, for lists in text layout. Gives up at a NULL element.
std::optional<Lists> NumbersOfLists(const Column& lists, ColumnType type) {
  const int64_t most = lists.TextBytes() / (1 + type.width);
  if (most > INT32_MAX) return std::nullopt;
  Lists result{PoolVector<uint32_t>(lists.size + 1), Column::Fixed(type.width, most)};
  result.offsets[0] = 0;
  bool has_null = false;
  WithConstantType(type, [&]<ColumnType kType> {
    char* out = result.elements.values.data();
    uint32_t* offset = result.offsets.data();
    const uint8_t* valid = lists.valid();
    size_t count = 0;
    for (const std::string_view list : TextsOf(lists)) {
      if (valid == nullptr || valid[offset - result.offsets.data()] != 0) {
        const char* in = list.data() + 1;
        for (; *in == packed::kPresent; in += 1 + kType.width) {
          packed::Reorder<false>(kType, in + 1, out + count++ * kType.width);
        }
        has_null = *in == packed::kNull;
        if (has_null) return;
      }
      *++offset = count;
    }
  });
  if (has_null) return std::nullopt;
  result.elements = result.elements.Slice(0, result.offsets.back());
  return result;
}

}  // namespace

Owner OwnerOfText(const Column& column) {
  return column.layout == Column::kCoded ? column.dictionary : column.text_owner;
}

Column Packed(const Column& values, const arrow::DataType& type) {
  const ColumnType held = TypeOf(type);
  Column result;
  if (held.kind == ColumnType::kNested) {
    result = Decoded(values);
    result.validity = {};
    if (values.validity) result.values = Buffer::CopyOf(result.values.view());
  } else {
    result = held.kind == ColumnType::kText ? PackedTexts(values) : PackedNumbers(values, held);
  }
  if (type.id() == arrow::Type::NA) std::ranges::fill(TextsOf(result), packed::Null());
  for (const uint32_t row : RowsWhere(values.validity.view(), 0)) {
    result.texts()[row] = packed::Null();
  }
  return result;
}

Column Unpacked(const Column& packed_values, const arrow::DataType& type) {
  const ColumnType held = TypeOf(type);
  Column result = packed_values;
  if (held.kind == ColumnType::kText) result = UnpackedTexts(packed_values);
  if (!held.is_variable()) result = UnpackedNumbers(packed_values, held);
  if (std::ranges::any_of(TextsOf(packed_values), packed::IsNull)) {
    result.validity = Buffer::Allocate(result.size);
    std::ranges::transform(TextsOf(packed_values), result.valid(), std::not_fn(packed::IsNull));
  }
  return result;
}

PoolVector<uint32_t> Lists::Parents() const {
  PoolVector<uint32_t> parents(offsets.back());
  for (uint32_t list = 0; list + 1 < offsets.size(); ++list) {
    std::fill(parents.begin() + offsets[list], parents.begin() + offsets[list + 1], list);
  }
  return parents;
}

Lists SplitPackedLists(const Column& lists, const arrow::DataType& element_type) {
  const packed::Skipper skipper(element_type);
  Lists result{PoolVector<uint32_t>(lists.size + 1, 0), Column::Text(0, OwnerOfText(lists))};
  ByteWriter views;
  for (int64_t row = 0; row < lists.size; ++row) {
    if (!lists.IsNull(row)) {
      skipper.ForEachIn(lists.BytesAt(row), [&](std::string_view element) { views.Put(element); });
    }
    result.offsets[row + 1] = views.size() / sizeof(std::string_view);
  }
  result.elements.size = views.size() / sizeof(std::string_view);
  if (result.elements.size > INT32_MAX) Fail("a batch of arrays has over {} elements", INT32_MAX);
  result.elements.values = views.Finish();
  return result;
}

Lists SplitLists(const Column& lists, const arrow::DataType& element_type) {
  if (const ColumnType type = TypeOf(element_type);
      IsOneWord(type) && lists.layout == Column::kText) {
    if (std::optional<Lists> numbers = NumbersOfLists(lists, type)) return *std::move(numbers);
  }
  Lists result = SplitPackedLists(lists, element_type);
  result.elements = Unpacked(result.elements, element_type);
  return result;
}

Column MakePackedLists(Rows offsets, const Column& packed_elements, const Buffer& validity) {
  const int64_t rows = std::ssize(offsets) - 1;
  const Buffer bytes = Buffer::Allocate(packed_elements.TextBytes() + 2 * rows);
  Column result = Column::Text(rows, bytes.owner());
  char* out = bytes.data();
  for (int64_t row = 0; row < rows; ++row) {
    char* begin = out;
    *out++ = packed::kPresent;
    for (uint32_t i = offsets[row]; i < offsets[row + 1]; ++i) {
      out = CopyPadded(out, packed_elements.texts()[i]);
    }
    *out++ = packed::kEnd;
    result.texts()[row] = {begin, out};
  }
  result.validity = validity;
  return result;
}

Column MakeLists(Rows offsets, const Column& elements, const arrow::DataType& element_type,
                 const Buffer& validity) {
  const ColumnType type = TypeOf(element_type);
  if (!IsOneWord(type) || elements.validity || element_type.id() == arrow::Type::NA) {
    return MakePackedLists(offsets, Packed(elements, element_type), validity);
  }
  Column lists = ListsOfNumbers(offsets, elements, type);
  lists.validity = validity;
  return lists;
}

Batch PackedMembers(const Column& structs, const arrow::DataType& struct_type) {
  std::vector<const char*> next(structs.size);
  for (int64_t row = 0; row < structs.size; ++row) {
    const bool absent = structs.IsNull(row) || packed::IsNull(structs.BytesAt(row));
    next[row] = absent ? nullptr : structs.BytesAt(row).data() + 1;
  }
  Batch members{structs.size, {}};
  const std::string_view null = packed::Null();
  for (const auto& field : StorageOf(struct_type).fields()) {
    const packed::Skipper skipper(*field->type());
    std::string_view* out =
        members.columns.emplace_back(Column::Text(structs.size, OwnerOfText(structs))).texts();
    for (int64_t row = 0; row < structs.size; ++row) {
      out[row] = next[row] == nullptr ? null : skipper.At(next[row]);
      if (next[row] != nullptr) next[row] += out[row].size();
    }
  }
  return members;
}

Batch Members(const Column& structs, const arrow::DataType& struct_type) {
  Batch members = PackedMembers(structs, struct_type);
  for (int i = 0; i < std::ssize(members.columns); ++i) {
    members.columns[i] = Unpacked(members.columns[i], *StorageOf(struct_type).field(i)->type());
  }
  return members;
}

Column MakePackedStructs(const Batch& packed_members, const Buffer& validity) {
  int64_t size = packed_members.rows;
  for (const Column& member : packed_members.columns) size += member.TextBytes();
  const Buffer bytes = Buffer::Allocate(size);
  Column result = Column::Text(packed_members.rows, bytes.owner());
  char* out = bytes.data();
  for (int64_t row = 0; row < result.size; ++row) {
    char* begin = out;
    *out++ = packed::kPresent;
    for (const Column& member : packed_members.columns) out = CopyPadded(out, member.texts()[row]);
    result.texts()[row] = {begin, out};
  }
  result.validity = validity;
  return result;
}

Column MakeStructs(const Batch& members, const arrow::DataType& struct_type,
                   const Buffer& validity) {
  Batch packed_members = members;
  for (int i = 0; i < std::ssize(members.columns); ++i) {
    packed_members.columns[i] =
        Packed(members.columns[i], *StorageOf(struct_type).field(i)->type());
  }
  return MakePackedStructs(packed_members, validity);
}

}  // namespace riffle
