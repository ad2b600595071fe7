#include <arrow/type.h>

#include "base/error.h"
#include "io/hdf5/hdf5_format.h"
#include "io/hdf5/tables.h"
#include "io/text/text_options.h"

namespace riffle {
namespace {

constexpr int64_t kSectionBytes = 8 * kMiB;
constexpr int64_t kMostSections = 16 * kKiB;

/// A chunk that straddles two sections is decoded for both. With this many in each, that is rare.
constexpr int64_t kUnalignedChunksPerSection = 16;

SchemaPtr SchemaOf(const hdf5::Table& table) {
  arrow::FieldVector fields;
  for (const hdf5::TableColumn& column : table) {
    fields.push_back(arrow::field(column.name, column.type));
  }
  return LogicalSchema(arrow::Schema(fields));
}

/// A section is a whole number of the longest chunks.
class Hdf5File final : public TableFile {
 public:
  Hdf5File(hdf5::Table table, std::string encoding)
      : table_(std::move(table)), encoding_(std::move(encoding)) {
    schema_ = SchemaOf(table_);
    const int64_t rows = hdf5::RowsOf(table_);
    int64_t row_bytes = 0;
    std::vector<int64_t> chunk_rows;
    for (const hdf5::TableColumn& column : table_) {
      row_bytes += column.row_bytes;
      for (const hdf5::ArrayPtr& array : column.arrays) {
        if (!array->filters.empty() || array->is_virtual) chunk_rows.push_back(array->chunk_rows());
      }
    }
    if (!chunk_rows.empty()) rows_per_chunk_ = std::ranges::max(chunk_rows);
    const bool are_aligned =
        std::ranges::all_of(chunk_rows, [&](int64_t size) { return rows_per_chunk_ % size == 0; });
    const int64_t least_rows =
        std::max({kSectionBytes / (row_bytes + 1), CeilDiv(rows, kMostSections),
                  rows_per_chunk_ * (are_aligned ? 1 : kUnalignedChunksPerSection)});
    section_rows_ = CeilDiv(least_rows, rows_per_chunk_) * rows_per_chunk_;
    for (int64_t first = 0; first < rows; first += section_rows_) {
      const int64_t count = std::min(section_rows_, rows - first);
      sections_.push_back({count, count * row_bytes});
    }
  }

  void Read(int section, RowRange rows, std::span<const int> columns, const Tuning& tuning,
            const BatchSink& sink) const override {
    ReadLazily(section, rows, columns, tuning,
               [&](const LazyBatch& lazy) { sink(lazy.TakeAll(std::ssize(columns))); });
  }

  void ReadLazily(int section, RowRange rows, std::span<const int> columns, const Tuning& tuning,
                  const LazySink& sink) const override {
    std::vector<hdf5::ArrayPtr> arrays;
    for (const int column : columns) {
      std::ranges::copy(table_[column].arrays, std::back_inserter(arrays));
    }
    const int64_t before = section * section_rows_;
    hdf5::RowReader reader(arrays, {before + rows.begin, before + rows.end}, tuning, encoding_);
    while (const int64_t count = reader.Next()) {
      sink({count, [&](int i, const Selection& selection) {
              reader.Select(selection);
              return table_[columns[i]].read(reader);
            }});
    }
  }

  bool has_exact_rows() const override { return true; }
  int64_t rows_per_chunk() const override { return rows_per_chunk_; }

  int64_t BytesOf(int section, int column) const override {
    return sections_[section].rows * table_[column].row_bytes;
  }

 private:
  hdf5::Table table_;
  std::string encoding_;
  int64_t rows_per_chunk_ = 1;
  int64_t section_rows_;
};

}  // namespace

std::unique_ptr<TableFile> OpenHdf5(const fs::path& path, const std::string& table,
                                    const FormatSettings& options) {
  return std::make_unique<Hdf5File>(hdf5::OpenTable(hdf5::Object::Root(path), table),
                                    TextOptions(options).encoding);
}

std::vector<Hdf5Table> ListHdf5Tables(const fs::path& path) {
  const hdf5::Object root = hdf5::Object::Root(path);
  std::vector<Hdf5Table> tables;
  for (const std::string& found : hdf5::FindTables(root)) {
    try {
      const hdf5::Table table = hdf5::OpenTable(root, found);
      tables.push_back({found, hdf5::RowsOf(table), SchemaOf(table)});
    } catch (const Error& error) {
      tables.push_back({.path = found, .problem = error.what()});
    }
  }
  return tables;
}

void FailForLackOfHdf5Table(const fs::path& path, const std::string& table) {
  const std::vector<std::string> tables = hdf5::FindTables(hdf5::Object::Root(path));
  if (tables.empty()) Fail("it holds no table");
  Fail("it has no table {}; choose from {}", table, hdf5::SomeOf(tables));
}

}  // namespace riffle
