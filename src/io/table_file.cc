#include "io/table_file.h"

#include "columns/take.h"

namespace riffle {

Batch LazyBatch::TakeAll(int count) const {
  Batch batch{rows, std::vector<Column>(count)};
  for (int i = 0; i < count; ++i) batch.columns[i] = Expanded(take(i, {}));
  return batch;
}

void TableFile::ReadLazily(int section, RowRange rows, std::span<const int> columns,
                           const Tuning& tuning, const LazySink& sink) const {
  Read(section, rows, columns, tuning, [&](const Batch& batch) {
    sink({batch.rows, [&](int column, const Selection& selected) {
            return selected ? Take(batch.columns[column], *selected) : batch.columns[column];
          }});
  });
}

int64_t TableFile::BytesOf(int section, int column) const {
  constexpr int kTextWeight = 32;
  const auto weight = [](ColumnType type) { return type.is_variable() ? kTextWeight : type.width; };
  const std::vector<ColumnType> types = TypesOf(*schema_);
  int64_t total = 1;
  for (const ColumnType& type : types) total += weight(type);
  return sections_[section].bytes / total * weight(types[column]);
}

Column Expanded(const Column& column) {
  const bool holds_numbers =
      column.layout == Column::kCoded && column.dictionary->layout == Column::kFixed;
  return holds_numbers ? Decoded(column) : column;
}

}  // namespace riffle
