#include "columns/arrow_bridge.h"

#include <arrow/array/array_dict.h>
#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/compute/exec.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_generate.h>

#include "base/error.h"
#include "columns/nested_codec.h"
#include "columns/nested_values.h"
#include "columns/take.h"

namespace riffle {
namespace {

using arrow::Type;

class SharedBuffer : public arrow::Buffer {
 public:
  explicit SharedBuffer(const riffle::Buffer& buffer)
      : arrow::Buffer(buffer.as<uint8_t>(), buffer.size()), owner_(buffer.owner()) {}

 private:
  Owner owner_;
};

Buffer FromBitmap(const arrow::Buffer& bitmap, int64_t offset, int64_t count) {
  Buffer flags = Buffer::Allocate(count);
  const uint8_t* bits = bitmap.data();
  for (int64_t i = 0; i < count; ++i) flags.data()[i] = arrow::bit_util::GetBit(bits, offset + i);
  return flags;
}

/// Copies the bytes, since Arrow's may lack padding.
template <class Offset>
Column TextFromArrow(const arrow::ArrayData& array) {
  const auto* offsets = array.GetValues<Offset>(1);
  const char* bytes = array.GetValues<char>(2, 0);
  PoolVector<size_t> ends(array.length);
  for (int64_t i = 0; i < array.length; ++i) ends[i] = offsets[i + 1] - offsets[0];
  return Column::TextFromEnds(Buffer::CopyOf({bytes + offsets[0], ends.back()}), ends);
}

template <class Offset>
void TextToArrow(const Column& column, arrow::BufferVector& buffers) {
  const Column text = Decoded(column);
  const int64_t most_bytes = text.TextBytes();
  if (most_bytes > std::numeric_limits<Offset>::max()) Fail("a batch of text is larger than 2GB");
  const Buffer offsets = Buffer::Allocate((text.size + 1) * sizeof(Offset));
  const Buffer bytes = Buffer::Allocate(most_bytes);
  char* out = bytes.data();
  offsets.as<Offset>()[0] = 0;
  for (int64_t row = 0; row < text.size; ++row) {
    if (!text.IsNull(row)) out = CopyPadded(out, text.texts()[row]);
    offsets.as<Offset>()[row + 1] = out - bytes.data();
  }
  buffers.push_back(ToArrow(offsets));
  buffers.push_back(ToArrow(bytes.Slice(0, out - bytes.data())));
}

std::shared_ptr<arrow::Array> CastArray(const arrow::Array& array, const TypePtr& type) {
  arrow::compute::ExecContext context(pool::ForArrow());
  auto options = arrow::compute::CastOptions::Safe();
  options.allow_float_truncate = arrow::is_floating(type->id());  // A BIGINT rounds to a DOUBLE.
  return Check(arrow::compute::Cast(array, type, options, &context));
}

Column CodedFromArrow(const arrow::DictionaryArray& array, const TypePtr& type) {
  Column column = FromArrow(array.indices(), arrow::uint32());
  column.layout = Column::kCoded;
  column.dictionary = std::make_shared<Column>(FromArrow(array.dictionary(), type));
  if (column.validity) {
    column.values = Buffer::CopyOf(column.values.view());
    for (int64_t row = 0; row < column.size; ++row) column.codes()[row] *= column.valid()[row];
  }
  return column;
}

Buffer NarrowedDecimals(const arrow::ArrayData& array) {
  Buffer narrow = Buffer::Allocate(array.length * sizeof(int64_t));
  const char* wide = array.GetValues<char>(1, array.offset * sizeof(__int128));
  for (int64_t row = 0; row < array.length; ++row) {
    const auto value = Load<__int128>(wide + row * sizeof(__int128));
    narrow.as<int64_t>()[row] = static_cast<int64_t>(value);
    if (narrow.as<int64_t>()[row] != value && array.IsValid(row)) {
      Fail("a value has more digits than its type {} allows", SqlName(*array.type));
    }
  }
  return narrow;
}

/// What lies under a NULL may be a value that the query has removed.
Column WithZerosForNulls(Column column) {
  const PoolVector<uint32_t> nulls = RowsWhere(column.validity.view(), 0);
  if (!nulls.empty()) column.values = Buffer::CopyOf(column.values.view());
  for (const size_t row : nulls) {
    std::memset(column.values.data() + row * column.width, 0, column.width);
  }
  return column;
}

Buffer WidenedDecimals(const Column& column) {
  Buffer wide = Buffer::Allocate(column.size * sizeof(__int128));
  std::copy_n(column.as<int64_t>(), column.size, wide.as<__int128>());
  return wide;
}

/// Coordinates and embeddings: these need not be packed value by value.
bool IsListsOfNumbers(const arrow::ArrayData& array) {
  const Type::type id = array.type->id();
  return (id == Type::LIST || id == Type::FIXED_SIZE_LIST) && array.GetNullCount() == 0 &&
         arrow::is_numeric(array.child_data[0]->type->id()) &&
         array.child_data[0]->length <= INT32_MAX;
}

Column ListsFromArrow(const arrow::ArrayData& array) {
  PoolVector<uint32_t> offsets(array.length + 1);
  if (array.type->id() == Type::LIST) {
    std::copy_n(array.GetValues<int32_t>(1), offsets.size(), offsets.begin());
  } else {
    const int size = static_cast<const arrow::FixedSizeListType&>(*array.type).list_size();
    for (size_t row = 0; row < offsets.size(); ++row) offsets[row] = (array.offset + row) * size;
  }
  const uint32_t first = offsets[0];
  for (uint32_t& offset : offsets) offset -= first;
  const auto elements = arrow::MakeArray(array.child_data[0])->Slice(first, offsets.back());
  return MakeLists(offsets, FromArrow(elements, elements->type()), *elements->type());
}

Column ValuesFromArrow(const arrow::ArrayData& array, ColumnType type) {
  const Type::type id = StorageOf(*array.type).id();
  if (IsListsOfNumbers(array)) return ListsFromArrow(array);
  if (type.kind == ColumnType::kNested) return PackNested(array);
  if (arrow::is_large_binary_like(id)) return TextFromArrow<int64_t>(array);
  if (type.kind == ColumnType::kText) return TextFromArrow<int32_t>(array);
  Column column{.width = type.width, .size = array.length};
  if (id == Type::BOOL) {
    column.values = FromBitmap(*array.buffers[1], array.offset, array.length);
  } else if (id == Type::DECIMAL128 && type.width == sizeof(int64_t)) {
    column.values = NarrowedDecimals(array);
  } else {
    column.values = {array.GetValues<char>(1, array.offset * type.width),
                     static_cast<size_t>(array.length * type.width), array.buffers[1]};
  }
  return column;
}

}  // namespace

Column FromArrow(std::shared_ptr<arrow::Array> array, const TypePtr& type) {
  const ColumnType held_as = TypeOf(*type);
  if (array->null_count() == array->length()) return Column::AllNull(held_as, array->length());
  if (array->type_id() == Type::DICTIONARY && held_as.kind == ColumnType::kText) {
    const auto& coded = static_cast<const arrow::DictionaryArray&>(*array);
    if (coded.dictionary()->null_count() == 0 && coded.dictionary()->length() <= coded.length()) {
      return CodedFromArrow(coded, type);
    }
  }
  if (!array->type()->Equals(type)) array = CastArray(*array, type);
  const arrow::ArrayData& data = *array->data();
  Column column = ValuesFromArrow(data, held_as);
  if (array->null_count() > 0) {
    column.validity = FromBitmap(*data.buffers[0], data.offset, data.length);
  }
  return column;
}

std::shared_ptr<arrow::Array> ToArrow(const Column& column, const TypePtr& type) {
  const Type::type id = StorageOf(*type).id();
  if (arrow::is_nested(id)) return arrow::MakeArray(UnpackNested(column, type));
  if (id == Type::NA) return Check(arrow::MakeArrayOfNull(type, column.size));
  arrow::BufferVector buffers = {column.validity ? ToBitmap(column.validity) : nullptr};
  if (arrow::is_large_binary_like(id)) {
    TextToArrow<int64_t>(column, buffers);
  } else if (arrow::is_binary_like(id)) {
    TextToArrow<int32_t>(column, buffers);
  } else if (id == Type::DECIMAL128 && column.width == sizeof(int64_t)) {
    buffers.push_back(ToArrow(WidenedDecimals(WithZerosForNulls(column))));
  } else {
    const Buffer values = WithZerosForNulls(column).values;
    buffers.push_back(id == Type::BOOL ? ToBitmap(values) : ToArrow(values));
  }
  return arrow::MakeArray(arrow::ArrayData::Make(type, column.size, std::move(buffers)));
}

std::shared_ptr<arrow::RecordBatch> ToArrow(const Batch& batch, const SchemaPtr& schema) {
  arrow::ArrayVector arrays;
  for (int i = 0; i < schema->num_fields(); ++i) {
    arrays.push_back(ToArrow(batch.columns[i], schema->field(i)->type()));
  }
  return arrow::RecordBatch::Make(schema, batch.rows, std::move(arrays));
}

std::shared_ptr<arrow::Buffer> ToArrow(const Buffer& buffer) {
  return std::make_shared<SharedBuffer>(buffer);
}

std::shared_ptr<arrow::Buffer> ToBitmap(const Buffer& flags) {
  const Buffer bitmap = Buffer::Filled(arrow::bit_util::BytesForBits(flags.size()), 0);
  const char* flag = flags.data();
  arrow::internal::GenerateBitsUnrolled(bitmap.as<uint8_t>(), 0, flags.size(),
                                        [&] { return *flag++ != 0; });
  return ToArrow(bitmap);
}

Column Cast(const Column& column, const TypePtr& from, const TypePtr& to) {
  if (from->Equals(to) || (arrow::is_string(from->id()) && arrow::is_string(to->id()))) {
    return column;
  }
  return FromArrow(ToArrow(column, from), to);
}

}  // namespace riffle
