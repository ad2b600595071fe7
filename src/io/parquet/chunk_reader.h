#pragma once

#include <memory>

#include <arrow/util/type_fwd.h>
#include <parquet/type_fwd.h>

#include "base/bytes.h"
#include "base/file.h"
#include "columns/batch.h"
#include "io/parquet/large_page.h"
#include "io/parquet/levels.h"
#include "io/parquet/page_header.h"
#include "io/parquet/stored_form.h"
#include "io/table_file.h"

namespace parquet {
class ColumnChunkMetaData;
}

namespace riffle {

/// Reads one column chunk of numbers, booleans or text, a page at a time. Values in a dictionary
/// stay coded, plain text is not copied, and checksums are verified.
class ChunkReader {
 public:
  /// Whether the chunk uses only encodings that this reader has.
  static bool Supports(const parquet::ColumnChunkMetaData& chunk, StoredForm form);

  /// No row from `end_row` on will be asked for.
  ChunkReader(const File& file, int64_t file_bytes, const parquet::ColumnChunkMetaData& chunk,
              const parquet::ColumnDescriptor& leaf, StoredForm form, int64_t end_row);

  /// `rows` must follow those of earlier calls. Pages without a selected row are not read.
  Column Read(RowRange rows, const Selection& selected);

  /// For a leaf of a nested column, in place of Read. Its rows are slots.
  LeafSlots ReadLeveledPage();
  bool has_more_pages() const { return page_rows_.end < rows_; }
  uint32_t most_definition() const { return most_definition_; }

 private:
  /// The parts of a data page, decompressed.
  struct PageParts {
    std::string_view repetition;
    std::string_view definition;
    Buffer values;
  };

  Buffer Fetch(size_t least_bytes, size_t wanted_bytes);
  PageHeader ReadHeader();
  Buffer Decompress(const Buffer& stored, size_t bytes) const;
  void LoadPage(int64_t row);
  Buffer FetchPage(const PageHeader& header);
  bool is_snappy() const;
  bool BeginLargePage(const PageHeader& header);
  bool DecodeStartOfPage(const PageHeader& header);
  PageParts OpenPage(const PageHeader& header, const Buffer& stored) const;
  PageParts OpenOldPage(const PageHeader& header, const Buffer& plain) const;
  void DecodeRows(const PageHeader& header, const PageParts& parts, int64_t rows);
  int64_t DecodeLevels(const PageParts& parts, int64_t slots);
  Column DecodeValues(int encoding, const Buffer& encoded, int64_t count, bool are_all) const;
  Column DecodePlain(const Buffer& encoded, int64_t count) const;
  Column DecodeDictionaryCodes(ByteReader in, int64_t count) const;

  const File& file_;
  int64_t file_bytes_;
  int64_t offset_;
  int64_t end_;
  int64_t rows_;
  int64_t end_row_;
  uint32_t most_repetition_;
  uint32_t most_definition_;
  StoredForm form_;
  ColumnType type_;  // As it is stored.
  std::shared_ptr<arrow::util::Codec> codec_;
  Buffer ahead_;  // The bytes from the offset on that have been read already.
  std::shared_ptr<const Column> dictionary_;
  std::optional<LargePage> large_page_;
  Column page_;
  RowRange page_rows_;
  std::optional<Levels> levels_;  // While a leveled page is being read.
};

}  // namespace riffle
