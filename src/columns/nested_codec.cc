#include "columns/nested_codec.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>

#include "base/bytes.h"
#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "columns/packed_value.h"

namespace riffle {
namespace {

using arrow::Type;
using packed::kEnd, packed::kNull, packed::kPresent, packed::Reorder;

/// One level of a nested type, worked out once instead of for each value.
struct Shape {
  enum Form { kNothing, kBoolean, kFixed, kText, kList, kFixedList, kStruct };

  explicit Shape(const arrow::DataType& type) : value(TypeOf(type)) {
    const arrow::DataType& storage = StorageOf(type);
    const Type::type id = storage.id();
    has_large_offsets = id == Type::LARGE_LIST || arrow::is_large_binary_like(id);
    if (id == Type::NA) {
      form = kNothing;
    } else if (id == Type::BOOL) {
      form = kBoolean;
    } else if (id == Type::STRUCT) {
      form = kStruct;
    } else if (id == Type::FIXED_SIZE_LIST) {
      form = kFixedList;
      list_size = static_cast<const arrow::FixedSizeListType&>(storage).list_size();
    } else if (value.is_variable()) {
      form = value.kind == ColumnType::kText ? kText : kList;
    }
    arrow_width = form == kFixed ? storage.byte_width() : value.width;
  }

  ColumnType value;
  Form form = kFixed;
  bool has_large_offsets;
  int arrow_width;  // More than the value's for a short decimal.
  int64_t list_size = 0;
};

class Packer {
 public:
  Packer(const arrow::ArrayData& array, bool canonical_floats)
      : array_(array), shape_(*array.type), canonical_floats_(canonical_floats) {
    for (const auto& child : array.child_data) children_.emplace_back(*child, canonical_floats);
  }

  Column PackAll() const {
    ByteWriter out;
    PoolVector<size_t> ends(array_.length);
    for (int64_t row = 0; row < array_.length; ++row) {
      Pack(row, out);
      ends[row] = out.size();
    }
    return Column::TextFromEnds(out.Finish(), ends);
  }

 private:
  void Pack(int64_t row, ByteWriter& out) const {
    const int64_t slot = array_.offset + row;
    if (shape_.form == Shape::kNothing || (array_.buffers[0] && !Bit(0, slot))) {
      return out.Append(kNull);
    }
    out.Append(kPresent);
    switch (shape_.form) {
      case Shape::kBoolean:
        return out.Append(static_cast<char>(Bit(1, slot)));
      case Shape::kText:
        return packed::AppendText({Bytes(2) + Offset(slot), Bytes(2) + Offset(slot + 1)}, out);
      case Shape::kList:
        return PackElements(Offset(slot), Offset(slot + 1), out);
      case Shape::kFixedList:
        return PackElements(slot * shape_.list_size, (slot + 1) * shape_.list_size, out);
      case Shape::kStruct:
        for (const Packer& member : children_) member.Pack(slot, out);
        return;
      default:
        const int width = shape_.value.width;
        char* place = out.Reserve(width);
        Reorder<true>(shape_.value, Bytes(1) + slot * shape_.arrow_width, place, canonical_floats_);
        out.Commit(place + width);
    }
  }

  void PackElements(int64_t begin, int64_t end, ByteWriter& out) const {
    for (int64_t element = begin; element < end; ++element) children_[0].Pack(element, out);
    out.Append(kEnd);
  }

  const char* Bytes(int buffer) const { return array_.GetValues<char>(buffer, 0); }
  bool Bit(int buffer, int64_t slot) const {
    return arrow::bit_util::GetBit(array_.buffers[buffer]->data(), slot);
  }
  int64_t Offset(int64_t slot) const {
    return shape_.has_large_offsets ? Load<int64_t>(Bytes(1) + slot * 8)
                                    : Load<int32_t>(Bytes(1) + slot * 4);
  }

  const arrow::ArrayData& array_;
  Shape shape_;
  bool canonical_floats_;
  std::vector<Packer> children_;
};

class Unpacker {
 public:
  Unpacker(const TypePtr& type, bool nullable) : type_(type), shape_(*type), nullable_(nullable) {
    for (const auto& child : StorageOf(*type).fields()) {
      children_.emplace_back(child->type(), child->nullable());
    }
    if (has_offsets()) AppendOffset(0);
  }

  /// Returns the position after the value.
  const char* Unpack(const char* in) {
    if (*in++ == kNull) {
      AppendNull();
      return in;
    }
    validity_.Append('\1');
    switch (shape_.form) {
      case Shape::kText:
        in = packed::ReadText(in, values_);
        AppendOffset(values_.size());
        return in;
      case Shape::kList:
      case Shape::kFixedList:
        while (*in != kEnd) in = children_[0].Unpack(in);
        if (has_offsets()) {
          AppendOffset(children_[0].length());
        } else if (children_[0].length() != length() * shape_.list_size) {
          Fail("a list of type {} has another length", SqlName(*type_));
        }
        return in + 1;
      case Shape::kStruct:
        for (Unpacker& member : children_) in = member.Unpack(in);
        return in;
      default:
        char* place = values_.Reserve(shape_.arrow_width);
        Reorder<false>(shape_.value, in, place);
        if (shape_.arrow_width > shape_.value.width) Store<__int128>(place, Load<int64_t>(place));
        values_.Commit(place + shape_.arrow_width);
        return in + shape_.value.width;
    }
  }

  /// Under a NULL parent, a member that may not be NULL gets a zero or an empty value.
  void AppendNull() {
    validity_.Append(nullable_ ? '\0' : '\1');
    if (shape_.form == Shape::kText) {
      AppendOffset(values_.size());
    } else if (shape_.form == Shape::kList) {
      AppendOffset(children_[0].length());
    } else if (shape_.form == Shape::kFixedList) {
      for (int64_t i = 0; i < shape_.list_size; ++i) children_[0].AppendNull();
    } else if (shape_.form == Shape::kStruct) {
      for (Unpacker& member : children_) member.AppendNull();
    } else {
      values_.Commit(std::fill_n(values_.Reserve(shape_.arrow_width), shape_.arrow_width, 0));
    }
  }

  std::shared_ptr<arrow::ArrayData> Finish() {
    const int64_t rows = length();
    if (shape_.form == Shape::kNothing) return arrow::ArrayData::Make(type_, rows, {nullptr}, rows);
    const bool has_nulls = validity_.view().contains('\0');
    arrow::BufferVector buffers = {has_nulls ? ToBitmap(validity_.Finish()) : nullptr};
    if (has_offsets()) buffers.push_back(ToArrow(offsets_.Finish()));
    if (shape_.form == Shape::kBoolean) buffers.push_back(ToBitmap(values_.Finish()));
    if (shape_.form == Shape::kFixed || shape_.form == Shape::kText) {
      buffers.push_back(ToArrow(values_.Finish()));
    }
    auto array = arrow::ArrayData::Make(type_, rows, std::move(buffers));
    for (Unpacker& child : children_) array->child_data.push_back(child.Finish());
    return array;
  }

 private:
  int64_t length() const { return validity_.size(); }
  bool has_offsets() const { return shape_.form == Shape::kText || shape_.form == Shape::kList; }

  void AppendOffset(int64_t offset) {
    if (shape_.has_large_offsets) return offsets_.Put(offset);
    if (offset > INT32_MAX) Fail("a batch of {} values is larger than 2GB", SqlName(*type_));
    offsets_.Put(static_cast<int32_t>(offset));
  }

  TypePtr type_;
  Shape shape_;
  bool nullable_;
  ByteWriter validity_;
  ByteWriter offsets_;
  ByteWriter values_;
  std::vector<Unpacker> children_;
};

}  // namespace

Column PackNested(const arrow::ArrayData& array) { return Packer(array, false).PackAll(); }

std::shared_ptr<arrow::ArrayData> UnpackNested(const Column& column, const TypePtr& type) {
  Unpacker unpacker(type, true);
  for (int64_t row = 0; row < column.size; ++row) {
    if (column.IsNull(row)) {
      unpacker.AppendNull();
    } else {
      unpacker.Unpack(column.BytesAt(row).data());
    }
  }
  return unpacker.Finish();
}

Column WithCanonicalFloats(const Column& column, const TypePtr& type) {
  Column canonical = Packer(*UnpackNested(column, type), true).PackAll();
  canonical.validity = column.validity;
  return canonical;
}

}  // namespace riffle
