#include "io/hdf5/table_column.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "base/error.h"
#include "columns/ordered_bits.h"
#include "columns/take.h"

namespace riffle::hdf5 {
namespace {

/// Values of variable length are guessed to be short.
constexpr int64_t kUsualVariableBytes = 24;

/// The labels of a categorical column, read when its first rows are.
class Labels {
 public:
  explicit Labels(TableColumn column) : column_(std::move(column)) {}

  std::shared_ptr<const Column> Get(const std::string& encoding) {
    const std::lock_guard lock(mutex_);
    if (!values_) values_ = std::make_shared<Column>(Decoded(ReadWhole(column_, encoding)));
    return values_;
  }

 private:
  TableColumn column_;
  std::mutex mutex_;
  std::shared_ptr<const Column> values_;
};

/// Adds NULLs: `validity` has a byte a row, and may be overwritten.
void KeepValid(Column& column, const Buffer& validity) {
  if (!validity.view().contains('\0')) return;
  if (column.validity) {
    std::ranges::transform(validity.view(), column.validity.view(), validity.data(),
                           std::bit_and());
  }
  column.validity = validity;
}

Column LookUp(const Column& codes, bool is_signed, const std::shared_ptr<const Column>& labels,
              ColumnType type) {
  Column column = Column::Coded(codes.size, labels);
  const Buffer validity = Buffer::Allocate(codes.size);
  WithUnsigned(codes.width, [&]<class Bits>(Bits) {
    const Bits* stored = codes.as<Bits>();
    uint32_t* places = column.codes();
    char* valid = validity.data();
    Bits most = 0;
    for (int64_t row = 0, count = codes.size; row < count; ++row) {
      const bool is_null = is_signed && stored[row] == static_cast<Bits>(-1);
      valid[row] = !is_null;
      places[row] = is_null ? 0 : stored[row];
      most = std::max<Bits>(most, is_null ? 0 : stored[row]);
    }
    const bool has_value = validity.view().contains('\1');
    if (has_value && (most >= labels->size || (is_signed && most >= kSignBit<Bits>))) {
      Fail("it has the code {}, but there are {} categories",
           static_cast<std::make_signed_t<Bits>>(most) + 0, labels->size);
    }
  });
  if (labels->size == 0) return Column::AllNull(type, codes.size);
  if (labels->layout != Column::kText || type.kind != ColumnType::kText || labels->validity ||
      labels->size > codes.size) {
    column = Take(*labels, Rows(column.codes(), codes.size));
  }
  KeepValid(column, validity);
  return column;
}

}  // namespace

int64_t RowsOf(const Table& table) {
  const StoredArray* first = nullptr;
  for (const TableColumn& column : table) {
    for (const ArrayPtr& array : column.arrays) {
      if (first == nullptr) first = array.get();
      if (array->rows() == first->rows()) continue;
      Fail("its datasets differ in length: {} has {} rows, but {} has {}", first->path,
           first->rows(), array->path, array->rows());
    }
  }
  return first == nullptr ? 0 : first->rows();
}

TableColumn ColumnOf(const Object& dataset) {
  const ArrayPtr array = StoredArray::Of(dataset);
  return PartOfRows(AsName(dataset.name()), array, 0, array->row_type);
}

TableColumn PartOfRows(std::string name, ArrayPtr array, int64_t offset, ElementType type) {
  TableColumn column{std::move(name), type.type, {array}};
  column.row_bytes = type.size + (type.is_variable() ? kUsualVariableBytes : 0);
  if (!type.is_variable() && TypeOf(*type.type).is_variable()) {
    column.row_bytes += sizeof(std::string_view);
  }
  column.read = [array = std::move(array), offset, type = std::move(type)](RowReader& reader) {
    return reader.Values(*array, offset, type);
  };
  return column;
}

TableColumn Masked(TableColumn values, TableColumn mask) {
  if (mask.type->id() != arrow::Type::BOOL) {
    Fail("the mask of \"{}\" is {}, not BOOLEAN", values.name, SqlName(*mask.type));
  }
  values.arrays.append_range(mask.arrays);
  values.read = [read = std::move(values.read), mask = std::move(mask.read)](RowReader& reader) {
    Column column = read(reader);
    const Buffer validity = Buffer::Allocate(column.size);
    std::ranges::transform(mask(reader).values.view(), validity.data(), std::logical_not());
    KeepValid(column, validity);
    return column;
  };
  return values;
}

TableColumn Categorical(TableColumn codes, TableColumn labels) {
  if (!arrow::is_integer(codes.type->id())) {
    Fail("the codes of \"{}\" are {}, not integers", codes.name, SqlName(*codes.type));
  }
  const bool is_signed = arrow::is_signed_integer(codes.type->id());
  codes.type = labels.type;
  const ColumnType type = TypeOf(*labels.type);
  codes.row_bytes = type.width;
  codes.read = [read = std::move(codes.read), path = codes.arrays[0]->path, is_signed, type,
                all = std::make_shared<Labels>(std::move(labels))](RowReader& reader) {
    Column column;
    Within(path,
           [&] { column = LookUp(read(reader), is_signed, all->Get(reader.encoding()), type); });
    return column;
  };
  return codes;
}

Column ReadWhole(const TableColumn& column, const std::string& encoding) {
  constexpr int64_t kAmpleBytes = 256 * kMiB;
  RowReader reader(column.arrays, {0, RowsOf({column})}, Tuning::For(kAmpleBytes, 1), encoding);
  std::vector<Column> pieces;
  while (reader.Next() > 0) pieces.push_back(column.read(reader));
  return pieces.empty() ? Column::AllNull(TypeOf(*column.type), 0) : Concatenate(pieces);
}

}  // namespace riffle::hdf5
