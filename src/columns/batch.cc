#include "columns/batch.h"

#include <array>
#include <numeric>

namespace riffle {

std::string_view EmptyText() {
  static constexpr std::array<char, pool::kPaddingBytes> kPadding{};
  return {kPadding.data(), 0};
}

Column Column::Fixed(int width, int64_t size) {
  return {.width = width, .size = size, .values = Buffer::Allocate(size * width)};
}

Column Column::Text(int64_t size, Owner text_owner) {
  Column column = Fixed(sizeof(std::string_view), size);
  column.layout = kText;
  column.text_owner = std::move(text_owner);
  return column;
}

Column Column::Coded(int64_t size, std::shared_ptr<const Column> dictionary) {
  Column column = Fixed(sizeof(uint32_t), size);
  column.layout = kCoded;
  column.dictionary = std::move(dictionary);
  return column;
}

Column Column::AllNull(ColumnType type, int64_t size) {
  Column column;
  if (type.is_variable()) {
    Column empty = Text(1, nullptr);
    empty.texts()[0] = EmptyText();
    column = Coded(size, std::make_shared<Column>(empty));
  } else {
    column = Fixed(type.width, size);
  }
  std::memset(column.values.data(), 0, column.values.size());
  column.validity = Buffer::Filled(size, 0);
  return column;
}

Column Column::TextFromEnds(const Buffer& bytes, std::span<const size_t> ends) {
  Column column = Text(ends.size(), bytes.owner());
  size_t begin = 0;
  for (size_t i = 0; i < ends.size(); begin = ends[i++]) {
    column.texts()[i] = {bytes.data() + begin, ends[i] - begin};
  }
  return column;
}

Column Column::Slice(int64_t offset, int64_t count) const {
  Column slice = *this;
  slice.size = count;
  slice.values = values.Slice(offset * width, count * width);
  if (validity) slice.validity = validity.Slice(offset, count);
  return slice;
}

int64_t Column::TextBytes() const {
  int64_t bytes = 0;
  for (const std::string_view text : std::span(texts(), size)) bytes += text.size();
  return bytes;
}

int64_t Column::ByteSize() const {
  return values.size() + validity.size() + (layout == kText ? TextBytes() : 0);
}

Batch Batch::Empty(std::span<const ColumnType> types) {
  Batch batch;
  for (const ColumnType& type : types) {
    batch.columns.emplace_back(Column::AllNull(type, 0)).validity = {};
  }
  return batch;
}

Batch Batch::Slice(int64_t offset, int64_t count) const {
  Batch slice{count, {}};
  for (const Column& column : columns) slice.columns.push_back(column.Slice(offset, count));
  return slice;
}

Batch Batch::Select(std::span<const int> indices) const {
  Batch selected{rows, {}};
  for (const int index : indices) selected.columns.push_back(columns[index]);
  return selected;
}

int64_t Batch::ByteSize() const {
  int64_t bytes = 0;
  for (const Column& column : columns) bytes += column.ByteSize();
  return bytes;
}

std::vector<int> FirstIndices(int count) {
  std::vector<int> indices(count);
  std::ranges::iota(indices, 0);
  return indices;
}

PoolVector<uint32_t> FirstRows(size_t count) {
  PoolVector<uint32_t> rows(count);
  std::ranges::iota(rows, 0);
  return rows;
}

}  // namespace riffle
