#include "io/hdf5/write/column_arrays.h"

#include <cmath>
#include <numeric>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "base/error.h"
#include "columns/nested_values.h"
#include "columns/ordered_bits.h"
#include "columns/packed_value.h"
#include "columns/take.h"
#include "columns/value_text.h"

namespace riffle::hdf5 {
namespace {

using arrow::Type;

constexpr size_t kMostGridSizes = 31;  // A dataset has up to 32 dimensions.

int ListSizeOf(const arrow::DataType& type) {
  return static_cast<const arrow::FixedSizeListType&>(type).list_size();
}

bool IsRagged(const arrow::DataType& type) {
  return type.id() == Type::LIST || type.id() == Type::LARGE_LIST;
}

/// What a value that is not nested is stored as.
TypePtr ElementOf(const arrow::DataType& type) {
  const Type::type id = type.id();
  const ColumnType held = TypeOf(type);
  if (id == Type::BOOL || id == Type::NA) return arrow::boolean();
  if (arrow::is_decimal(id)) return FitsDouble(type) ? arrow::float64() : arrow::utf8();
  if (arrow::is_numeric(id)) return type.GetSharedPtr();
  if (held.kind == ColumnType::kText) return arrow::is_string(id) ? arrow::utf8() : arrow::binary();
  if (held.kind == ColumnType::kFixedBytes || id == Type::INTERVAL_DAY_TIME || held.width > 8) {
    return arrow::fixed_size_binary(held.width);
  }
  return held.width == 4 ? arrow::int32() : arrow::int64();
}

/// False if the type cannot be stored.
bool AddArrays(const arrow::DataType& logical, ColumnArray array, std::vector<ColumnArray>& out) {
  const arrow::DataType& type = StorageOf(logical);
  ++array.mask_depth;
  array.element = arrow::boolean();
  out.push_back(array);
  if (arrow::is_nested(type.id())) {
    if (array.is_sequence) return false;
    if (type.id() == Type::FIXED_SIZE_LIST) {
      array.grid.push_back(ListSizeOf(type));
      if (array.grid.back() == 0 || array.grid.size() > kMostGridSizes) return false;
    } else {
      array.is_sequence = IsRagged(type);
      if (!array.is_sequence) return false;
    }
    return AddArrays(*type.field(0)->type(), array, out);
  }
  array.mask_depth = -1;
  array.element = ElementOf(type);
  const ColumnType held = TypeOf(*array.element);
  if (held.width == 0 || (array.is_sequence && held.is_variable())) return false;
  if (array.element->id() == Type::BINARY) {
    array.element = arrow::uint8();
    array.is_sequence = true;
  }
  out.push_back(array);
  return true;
}

Buffer MaskOf(const Column& column, const arrow::DataType& type) {
  if (type.id() == Type::NA) return Buffer::Filled(column.size, 1);
  if (column.validity.view().substr(0, column.size).find('\0') == std::string_view::npos) return {};
  Buffer mask = Buffer::Allocate(column.size);
  std::transform(column.valid(), column.valid() + column.size, mask.data(), std::logical_not());
  return mask;
}

void CheckSize(int64_t bytes) {
  if (bytes > INT32_MAX) Fail("a batch of values is larger than 2GB");
}

Cells TextCells(const Column& column) {
  const Column text = Decoded(column);
  const int64_t most_bytes = text.TextBytes();
  CheckSize(most_bytes);
  const Buffer bytes = Buffer::Allocate(most_bytes);
  PoolVector<uint32_t> ends(text.size + 1);
  ends[0] = 0;
  char* out = bytes.data();
  for (int64_t row = 0; row < text.size; ++row) {
    if (!text.IsNull(row)) out = CopyPadded(out, text.texts()[row]);
    ends[row + 1] = out - bytes.data();
  }
  return {bytes.Slice(0, ends.back()), std::move(ends)};
}

Column DoublesOf(const Column& decimals, const arrow::DataType& type) {
  const double unit = std::pow(10.0, static_cast<const arrow::DecimalType&>(type).scale());
  Column doubles = Column::Fixed(sizeof(double), decimals.size);
  doubles.validity = decimals.validity;
  std::transform(decimals.as<int64_t>(), decimals.as<int64_t>() + decimals.size,
                 doubles.as<double>(), [&](int64_t digits) { return digits / unit; });
  return doubles;
}

/// A NULL is stored as NaN, zero or nothing, for readers that overlook the mask.
Cells ValueCells(const Column& column, const TypePtr& logical) {
  const arrow::DataType& type = StorageOf(*logical);
  if (arrow::is_decimal(type.id())) {
    if (!FitsDouble(type)) return TextCells(ToText(column, type.GetSharedPtr()));
    return ValueCells(DoublesOf(column, type), arrow::float64());
  }
  if (TypeOf(type).is_variable()) return TextCells(column);
  const Buffer values = column.values.Slice(0, column.size * column.width);
  if (!column.validity) return {values};
  std::string filler(column.width, '\0');
  if (arrow::is_floating(type.id())) {
    WithUnsigned(column.width, [&]<class Bits>(Bits) {
      Store(filler.data(), CanonicalFloat(std::numeric_limits<Bits>::max()));
    });
  }
  const Buffer filled = Buffer::CopyOf(values.view());
  for (const uint32_t row : RowsWhere(column.validity.view(), 0)) {
    std::ranges::copy(filler, filled.data() + size_t{row} * column.width);
  }
  return {filled};
}

/// `size` elements for each list, even a NULL one.
Column GridOf(const Column& column, const arrow::DataType& type) {
  const arrow::DataType& element = *type.field(0)->type();
  const int64_t size = ListSizeOf(type);
  if (!column.validity) {
    Column elements = SplitLists(column, element).elements;
    if (elements.size == column.size * size) return elements;
  }
  const Lists lists = SplitPackedLists(column, element);
  const Column padded = Column::Text(column.size * size, lists.elements.text_owner);
  for (int64_t row = 0; row < column.size; ++row) {
    std::string_view* out = padded.texts() + row * size;
    if (column.IsNull(row)) {
      std::fill_n(out, size, packed::Null());
    } else if (lists.offsets[row + 1] - lists.offsets[row] == size) {
      std::copy_n(lists.elements.texts() + lists.offsets[row], size, out);
    } else {
      Fail("a list of type {} has another length", SqlName(type));
    }
  }
  return Unpacked(padded, element);
}

}  // namespace

std::string MaskAttribute(int depth) {
  return depth == 0 ? "nulls" : fmt::format("nulls_{}", depth);
}

std::string EscapedName(const std::string& name) {
  std::string escaped;
  for (const char letter : name) {
    const bool is_allowed = letter != '/' && letter != '\0' && name != ".";
    escaped += is_allowed ? std::string(1, letter) : fmt::format("%{:02X}", letter);
  }
  return escaped;
}

bool ColumnArray::is_text() const { return element->id() == Type::STRING; }

int64_t ColumnArray::cells_per_row() const {
  return std::reduce(grid.begin(), grid.end(), int64_t{1}, std::multiplies());
}

bool FitsDouble(const arrow::DataType& decimal) {
  const auto& type = static_cast<const arrow::DecimalType&>(decimal);
  return type.precision() <= std::numeric_limits<double>::digits10 && type.scale() >= 0 &&
         type.scale() <= type.precision() && TypeOf(type).width == sizeof(int64_t);
}

std::vector<ColumnArray> ColumnArraysOf(const arrow::Schema& schema) {
  std::vector<ColumnArray> arrays;
  for (int column = 0; column < schema.num_fields(); ++column) {
    const arrow::Field& field = *schema.field(column);
    if (!AddArrays(*field.type(), {column}, arrays)) {
      Fail<UsageError>(
          "column \"{}\" has the type {}, which an HDF5 dataset cannot hold; select its parts, or "
          "make it text with to_json",
          field.name(), SqlName(*field.type()));
    }
  }
  return arrays;
}

void Flatten(const Column& column, const TypePtr& type,
             const std::function<void(const Cells&)>& sink) {
  const arrow::DataType& storage = StorageOf(*type);
  sink({MaskOf(column, storage)});
  if (!arrow::is_nested(storage.id())) return sink(ValueCells(column, type));
  const TypePtr& element = storage.field(0)->type();
  if (!IsRagged(storage)) return Flatten(GridOf(column, storage), element, sink);

  Lists lists = SplitLists(column, *element);
  const Buffer mask = MaskOf(lists.elements, *element);
  sink({mask ? mask : Buffer::Filled(lists.elements.size, 0), lists.offsets});
  const Buffer values = ValueCells(lists.elements, element).bytes;
  CheckSize(values.size());
  for (uint32_t& end : lists.offsets) end *= lists.elements.width;
  sink({values, std::move(lists.offsets)});
}

}  // namespace riffle::hdf5
