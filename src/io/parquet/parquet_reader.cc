#include <map>
#include <mutex>

#include <arrow/array/array_nested.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "columns/take.h"
#include "io/parquet/footer_outline.h"
#include "io/parquet/nested_reader.h"
#include "io/parquet/parquet_format.h"
#include "io/parquet/parquet_schema.h"
#include "io/parquet/statistics.h"
#include "io/parquet/text_deltas.h"
#include "io/struct_members.h"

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

/// How a file's columns lie in it. The files of a table mostly share one.
struct Layout {
  /// A column, or a member of one.
  struct Place {
    bool is_nested() const { return TypeOf(*field->type()).kind == ColumnType::kNested; }

    std::shared_ptr<arrow::Field> field;
    TypePtr library_type;  // Holds values as the field's type does, under Arrow's own labels.
    parquet::arrow::SchemaField stored;
    int column;
    std::vector<int> path;  // From the column to the member.
    std::vector<int> leaves;
    std::vector<StoredForm> forms;
  };

  Layout(std::string encoded_schema, const parquet::FileMetaData& metadata)
      : encoded(std::move(encoded_schema)), leaf_count(metadata.num_columns()) {
    parquet::arrow::SchemaManifest manifest;
    Check(parquet::arrow::SchemaManifest::Make(metadata.schema(), metadata.key_value_metadata(),
                                               ColumnProperties(), &manifest));
    schema = SchemaOf(manifest);
    arrow::FieldVector library_fields;
    for (const auto& field : manifest.schema_fields) {
      library_fields.push_back(WithPlainLists(field.field));
    }
    const SchemaPtr library_schema = LogicalSchema(arrow::Schema(library_fields));
    if (manifest.origin_schema) types_to_read = EncodeArrowSchema(*library_schema);
    for (int i = 0; i < schema->num_fields(); ++i) {
      Add({schema->field(i), library_schema->field(i)->type(), manifest.schema_fields[i], i},
          metadata);
    }
    const StructMembers members(schema->fields(), schema->num_fields());
    for (const auto& [number, first] : members.first_of) {
      const Place whole = places[number];
      for (int i = 0; i < whole.field->type()->num_fields(); ++i) {
        Place member{members.fields[first + i - schema->num_fields()],
                     whole.library_type->field(i)->type(), whole.stored.children.at(i),
                     whole.column, whole.path};
        member.path.push_back(i);
        Add(std::move(member), metadata);
      }
    }
  }

  void Add(Place place, const parquet::FileMetaData& metadata) {
    AddLeaves(place.stored, place.leaves);
    place.forms =
        StoredForm::OfLeaves(*metadata.schema(), place.leaves.at(0), *place.field->type());
    places.push_back(std::move(place));
  }

  std::string encoded;
  size_t leaf_count;
  SchemaPtr schema;
  std::vector<Place> places;  // Of the columns, and then of their members.
  std::string types_to_read;  // The library's types, to replace a schema that the file has stored.
};

/// Calls `parse` unless the last file had the same schema.
std::shared_ptr<const Layout> LayoutOf(const std::string& encoded_schema,
                                       const std::function<const parquet::FileMetaData&()>& parse) {
  static std::mutex mutex;
  static std::shared_ptr<const Layout> last;
  if (const std::lock_guard lock(mutex); last && last->encoded == encoded_schema) return last;
  const auto layout = std::make_shared<const Layout>(encoded_schema, parse());
  const std::lock_guard lock(mutex);
  return last = layout;
}

Buffer ReadFooter(const File& file, int64_t file_bytes) {
  constexpr int64_t kTrailerBytes = 8;  // The footer's length and the magic bytes.
  const int64_t tail_bytes = std::min<int64_t>(file_bytes, 8 * kKiB);
  const Buffer tail = file.ReadAt(file_bytes - tail_bytes, tail_bytes);
  if (tail.view().ends_with("PARE")) Fail("it is encrypted");
  if (!tail.view().ends_with("PAR1") || file_bytes < kTrailerBytes) {
    Fail("it does not end as a Parquet file does, so it is cut off or not Parquet");
  }
  const int64_t bytes = Load<uint32_t>(tail.data() + tail_bytes - kTrailerBytes);
  const int64_t from_end = bytes + kTrailerBytes;
  if (from_end > file_bytes) Fail("its footer claims to be larger than the file");
  return from_end <= tail_bytes ? tail.Slice(tail_bytes - from_end, bytes)
                                : file.ReadAt(file_bytes - from_end, bytes);
}

class ParquetFile final : public TableFile {
 public:
  explicit ParquetFile(const fs::path& path)
      : file_(File::OpenToRead(path)),
        file_bytes_(file_.Size()),
        footer_(ReadFooter(file_, file_bytes_)) {
    try {
      outline_ = FooterOutline::Of(footer_.view());
    } catch (const Error& error) {
      Fail("its footer is damaged: {}", error.what());
    }
    layout_ = LayoutOf(std::exchange(outline_.schema, {}), [&]() -> auto& { return Parsed(); });
    schema_ = layout_->schema;
    for (const auto& [rows, chunks] : outline_.row_groups) {
      if (rows > kMostRows) Fail("a row group claims {} rows", rows);
      if (chunks.size() < layout_->leaf_count) Fail("a row group lacks some columns");
      const int section = static_cast<int>(sections_.size());
      Extent& extent = sections_.emplace_back(rows, 0);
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
    const auto row_group = Metadata()->RowGroup(section);
    const int64_t step = RowsPerBatch(sections_[section], rows.size(), tuning);
    std::vector<ColumnReader> own_readers(columns.size());
    std::vector<int> library_leaves;
    std::map<int, int> library_places;  // Of the whole columns that it reads.
    for (size_t i = 0; i < columns.size(); ++i) {
      const Layout::Place& place = layout_->places[columns[i]];
      own_readers[i] = OwnReader(*row_group, place, rows.end);
      if (!own_readers[i] && library_places.emplace(place.column, library_places.size()).second) {
        std::ranges::copy(layout_->places[place.column].leaves, std::back_inserter(library_leaves));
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
        const Layout::Place& place = layout_->places[columns[i]];
        try {
          if (own_readers[i]) return own_readers[i]({begin, end}, selected);
          std::shared_ptr<arrow::Array> array = arrays->column(library_places.at(place.column));
          for (const int member : place.path) {
            array =
                Check(dynamic_cast<const arrow::StructArray&>(*array).GetFlattenedField(member));
          }
          const Column all = FromArrow(array, place.library_type);
          return selected ? Take(all, *selected) : all;
        } catch (const std::exception& error) {
          Fail("row group {}, column \"{}\": {}", section, place.field->name(), error.what());
        }
      };
      sink({end - begin, take});
    }
  }

  bool has_exact_rows() const override { return true; }

  ColumnBounds BoundsOf(int section, int column) const override {
    const Layout::Place& place = layout_->places[column];
    if (place.is_nested()) return {};
    try {
      return BoundsOfChunk(*Metadata(), section, place.leaves[0],
                           place.forms.empty() ? std::nullopt : std::optional(place.forms[0]));
    } catch (const parquet::ParquetException&) {
      return {};  // The rows can be read without them.
    }
  }

  int64_t BytesOf(int section, int column) const override {
    const Layout::Place& place = layout_->places[column];
    const ColumnType type = TypeOf(*place.field->type());
    if (!type.is_variable()) return sections_[section].rows * type.width;
    int64_t bytes = 0;
    for (const int leaf : place.leaves) {
      const FooterOutline::Chunk& chunk = outline_.row_groups[section].chunks[leaf];
      const int64_t stored = std::clamp<int64_t>(chunk.uncompressed_bytes, 0, kMostRows);
      const int64_t values = std::clamp<int64_t>(chunk.values, 0, kMostRows);
      const int64_t shared = chunk.shares_prefixes ? kLongestSharedPrefix / 2 : 0;
      // Other text that takes under four bytes a value must be coded, and stays so.
      const bool is_coded = type.kind == ColumnType::kText && shared == 0 && stored < 4 * values;
      bytes += is_coded ? 4 * values : stored + (12 + shared) * values;
    }
    return bytes;
  }

 private:
  using ColumnReader = std::function<Column(RowRange, const Selection&)>;

  /// Null if the column needs Arrow's reader.
  ColumnReader OwnReader(const parquet::RowGroupMetaData& row_group, const Layout::Place& place,
                         int64_t end_row) const {
    if (place.forms.size() != place.leaves.size()) return nullptr;
    std::vector<ChunkReader> chunks;
    for (size_t i = 0; i < place.leaves.size(); ++i) {
      const auto chunk = row_group.ColumnChunk(place.leaves[i]);
      if (!ChunkReader::Supports(*chunk, place.forms[i])) return nullptr;
      chunks.emplace_back(file_, file_bytes_, *chunk, *row_group.schema()->Column(place.leaves[i]),
                          place.forms[i], place.is_nested() ? INT64_MAX : end_row);
    }
    if (!place.is_nested()) return std::bind_front(&ChunkReader::Read, std::move(chunks[0]));
    return std::bind_front(&NestedReader::Read,
                           NestedReader(place.stored, *place.field->type(), std::move(chunks)));
  }

  const parquet::FileMetaData& Parsed() const {
    auto bytes = static_cast<uint32_t>(footer_.size());
    if (!metadata_) {
      metadata_ = parquet::FileMetaData::Make(footer_.data(), &bytes, FileProperties());
    }
    return *metadata_;
  }

  /// The whole footer, which is parsed once rows or statistics are wanted.
  const std::shared_ptr<parquet::FileMetaData>& Metadata() const {
    const std::lock_guard lock(mutex_);
    if (!footer_) return metadata_;
    if (Parsed().num_row_groups() != sections_.size()) Fail("its footer is damaged");
    if (!layout_->types_to_read.empty()) {
      // Arrow has no other way to be told which types to read.
      auto& stored = const_cast<arrow::KeyValueMetadata&>(*metadata_->key_value_metadata());
      Check(stored.Set(kArrowSchemaKey, layout_->types_to_read));
    }
    footer_ = {};
    return metadata_;
  }

  std::unique_ptr<parquet::ParquetFileReader> OpenWithLibrary() const {
    return parquet::ParquetFileReader::Open(
        Check(arrow::io::ReadableFile::Open(dup(file_.descriptor()), pool::ForArrow())),
        FileProperties(), Metadata());
  }

  File file_;
  int64_t file_bytes_;
  FooterOutline outline_;
  std::shared_ptr<const Layout> layout_;
  mutable std::mutex mutex_;
  mutable Buffer footer_;  // Until Metadata has run.
  mutable std::shared_ptr<parquet::FileMetaData> metadata_;
};

}  // namespace

std::unique_ptr<TableFile> OpenParquet(const fs::path& path) {
  return std::make_unique<ParquetFile>(path);
}

}  // namespace riffle
