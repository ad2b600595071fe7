#include <arrow/array/array_base.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <unistd.h>

#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "columns/take.h"
#include "io/parquet/chunk_reader.h"
#include "io/parquet/parquet_format.h"
#include "io/parquet/parquet_schema.h"
#include "io/parquet/statistics.h"

namespace riffle {
namespace {

constexpr int64_t kMostRows = int64_t{1} << 36;

parquet::ReaderProperties FileProperties() {
  parquet::ReaderProperties properties(pool::ForArrow());
  properties.enable_buffered_stream();  // Otherwise Arrow loads whole column chunks.
  properties.set_buffer_size(64 * kKiB);
  properties.set_page_checksum_verification(true);
  return properties;
}

parquet::ArrowReaderProperties ColumnProperties(int64_t batch_rows = 1) {
  parquet::ArrowReaderProperties properties(/*use_threads=*/false);
  properties.set_pre_buffer(false);
  properties.set_batch_size(batch_rows);
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  properties.set_arrow_extensions_enabled(true);
  return properties;
}

void AddLeaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) AddLeaves(child, leaves);
}

/// Reads some columns of a row group through Arrow, which knows every type and encoding.
class LibraryReader {
 public:
  LibraryReader(std::unique_ptr<parquet::ParquetFileReader> file, int row_group,
                const std::vector<int>& leaves, int64_t first_row, int64_t batch_rows)
      : file_(Check(parquet::arrow::FileReader::Make(pool::ForArrow(), std::move(file),
                                                     ColumnProperties(batch_rows)))),
        batches_(Check(file_->GetRecordBatchReader({row_group}, leaves))),
        rows_to_skip_(first_row) {}

  /// Up to `most_rows`, of which the rest of Arrow's batch is lost; so pass all that remain.
  std::shared_ptr<arrow::RecordBatch> Next(int64_t most_rows) {
    while (const auto batch = Check(batches_->Next())) {
      const int64_t skipped = std::min(rows_to_skip_, batch->num_rows());
      rows_to_skip_ -= skipped;
      if (skipped == batch->num_rows()) continue;
      Check(batch->Validate());
      return batch->Slice(skipped, most_rows);
    }
    Fail("a column has fewer values than its row group has rows");
  }

 private:
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  int64_t rows_to_skip_;
};

class ParquetFile final : public TableFile {
 public:
  explicit ParquetFile(const fs::path& path)
      : file_(File::OpenToRead(path)),
        file_bytes_(file_.Size()),
        library_file_(
            Check(arrow::io::ReadableFile::Open(dup(file_.descriptor()), pool::ForArrow()))) {
    const int64_t tail = std::min<int64_t>(file_bytes_, 4);
    const Buffer magic = file_.ReadAt(file_bytes_ - tail, tail);
    if (magic.view() == "PARE") Fail("it is encrypted");
    if (magic.view() != "PAR1") {
      Fail("it does not end as a Parquet file does, so it is cut off or not Parquet");
    }
    metadata_ = OpenWithLibrary()->metadata();

    parquet::arrow::SchemaManifest manifest;
    Check(parquet::arrow::SchemaManifest::Make(metadata_->schema(), metadata_->key_value_metadata(),
                                               ColumnProperties(), &manifest));
    schema_ = SchemaOf(manifest);
    arrow::FieldVector library_fields;
    for (const auto& field : manifest.schema_fields) {
      AddLeaves(field, leaves_.emplace_back());
      library_fields.push_back(WithPlainLists(field.field));
    }
    library_schema_ = LogicalSchema(arrow::Schema(library_fields));
    if (manifest.origin_schema) {
      // Arrow has no other way to be told which types to read.
      auto& stored = const_cast<arrow::KeyValueMetadata&>(*metadata_->key_value_metadata());
      Check(stored.Set(kArrowSchemaKey, EncodeArrowSchema(*library_schema_)));
    }
    for (int column = 0; column < schema_->num_fields(); ++column) {
      forms_.push_back(StoredForm::Of(*metadata_->schema()->Column(leaves_[column].at(0)),
                                      *schema_->field(column)->type()));
    }
    for (int section = 0; section < metadata_->num_row_groups(); ++section) {
      Extent& extent = sections_.emplace_back(metadata_->RowGroup(section)->num_rows(), 0);
      if (extent.rows < 0 || extent.rows > kMostRows) {
        Fail("a row group claims {} rows", extent.rows);
      }
      for (int i = 0; i < schema_->num_fields(); ++i) extent.bytes += BytesOf(section, i);
    }
  }

  void Read(int section, RowRange rows, std::span<const int> columns, const Tuning& tuning,
            const BatchSink& sink) const override {
    ReadLazily(section, rows, columns, tuning,
               [&](const LazyBatch& lazy) { sink(lazy.TakeAll(columns.size())); });
  }

  void ReadLazily(int section, RowRange rows, std::span<const int> columns, const Tuning& tuning,
                  const LazySink& sink) const override {
    const auto row_group = metadata_->RowGroup(section);
    const int64_t step = RowsPerBatch(sections_[section], rows.size(), tuning);
    std::vector<std::optional<ChunkReader>> own_readers(columns.size());
    std::vector<int> library_leaves;
    std::vector<int> library_places(columns.size());
    for (int i = 0, next_place = 0; i < columns.size(); ++i) {
      const std::vector<int>& leaves = leaves_[columns[i]];
      const auto chunk = row_group->ColumnChunk(leaves[0]);
      if (const auto& form = forms_[columns[i]]; form && ChunkReader::Supports(*chunk)) {
        const bool is_optional = metadata_->schema()->Column(leaves[0])->max_definition_level() > 0;
        own_readers[i].emplace(file_, file_bytes_, *chunk, is_optional, *form, rows.end);
      } else {
        std::ranges::copy(leaves, std::back_inserter(library_leaves));
        library_places[i] = next_place++;
      }
    }
    std::optional<LibraryReader> library;
    if (!library_leaves.empty()) {
      library.emplace(OpenWithLibrary(), section, library_leaves, rows.begin, step);
    }

    for (int64_t begin = rows.begin, end = 0; begin < rows.end; begin = end) {
      std::shared_ptr<arrow::RecordBatch> arrays;
      try {
        if (library) arrays = library->Next(rows.end - begin);
      } catch (const std::exception& error) {
        Fail("row group {}: {}", section, error.what());
      }
      end = arrays ? begin + arrays->num_rows() : std::min(begin + step, rows.end);
      const auto take = [&](int i, const Selection& selected) {
        try {
          if (own_readers[i]) return own_readers[i]->Read({begin, end}, selected);
          const Column all = FromArrow(arrays->column(library_places[i]),
                                       library_schema_->field(columns[i])->type());
          return selected ? Take(all, *selected) : all;
        } catch (const std::exception& error) {
          Fail("row group {}, column \"{}\": {}", section, schema_->field(columns[i])->name(),
               error.what());
        }
      };
      sink({end - begin, take});
    }
  }

  bool has_exact_rows() const override { return true; }

  ColumnBounds BoundsOf(int section, int column) const override {
    if (TypeOf(*schema_->field(column)->type()).kind == ColumnType::kNested) return {};
    try {
      return BoundsOfChunk(*metadata_, section, leaves_[column][0], forms_[column]);
    } catch (const parquet::ParquetException&) {
      return {};  // The rows can be read without them.
    }
  }

  int64_t BytesOf(int section, int column) const override {
    const ColumnType type = TypeOf(*schema_->field(column)->type());
    if (!type.is_variable()) return sections_[section].rows * type.width;
    const auto row_group = metadata_->RowGroup(section);
    int64_t bytes = 0;
    for (const int leaf : leaves_[column]) {
      const auto chunk = row_group->ColumnChunk(leaf);
      const int64_t stored = std::clamp<int64_t>(chunk->total_uncompressed_size(), 0, kMostRows);
      const int64_t values = std::clamp<int64_t>(chunk->num_values(), 0, kMostRows);
      // Text that takes under four bytes a value must be coded, and stays so.
      const bool is_coded = type.kind == ColumnType::kText && stored < 4 * values;
      bytes += is_coded ? 4 * values : stored + 12 * values;
    }
    return bytes;
  }

 private:
  std::unique_ptr<parquet::ParquetFileReader> OpenWithLibrary() const {
    return parquet::ParquetFileReader::Open(library_file_, FileProperties(), metadata_);
  }

  File file_;
  int64_t file_bytes_;
  std::shared_ptr<arrow::io::RandomAccessFile> library_file_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<std::vector<int>> leaves_;  // Of each column.
  std::vector<std::optional<StoredForm>> forms_;
  SchemaPtr library_schema_;  // Holds values as the schema does, under Arrow's own labels.
};

}  // namespace

std::unique_ptr<TableFile> OpenParquet(const fs::path& path) {
  return std::make_unique<ParquetFile>(path);
}

}  // namespace riffle
