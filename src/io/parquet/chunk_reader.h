#pragma once

#include <memory>

#include <arrow/util/type_fwd.h>
#include <parquet/type_fwd.h>

#include "base/bytes.h"
#include "base/file.h"
#include "columns/batch.h"
#include "io/parquet/page_header.h"
#include "io/parquet/stored_form.h"
#include "io/table_file.h"

namespace parquet {
class ColumnChunkMetaData;
}

namespace riffle {

/// Reads one column chunk of flat numbers or text, a page at a time. Values in a dictionary stay
/// coded, plain text is not copied, and checksums are verified.
class ChunkReader {
 public:
  /// Whether the chunk uses only encodings that this reader has.
  static bool Supports(const parquet::ColumnChunkMetaData& chunk);

  /// No row from `end_row` on will be asked for.
  ChunkReader(const File& file, int64_t file_bytes, const parquet::ColumnChunkMetaData& chunk,
              bool is_optional, StoredForm form, int64_t end_row);

  /// `rows` must follow those of earlier calls. Pages without a selected row are not read.
  Column Read(RowRange rows, const Selection& selected);

 private:
  Buffer Fetch(size_t least_bytes, size_t wanted_bytes);
  PageHeader ReadHeader();
  Buffer Decompress(const Buffer& stored, size_t bytes) const;
  void LoadPage(int64_t row);
  Buffer FetchPage(const PageHeader& header);
  bool DecodeStartOfPage(const PageHeader& header);
  Column DecodeDataPage(const PageHeader& header, const Buffer& stored) const;
  Column DecodeOldPage(const PageHeader& header, const Buffer& plain, int64_t rows) const;
  Column DecodeRows(const PageHeader& header, const Buffer& levels, const Buffer& encoded,
                    int64_t rows) const;
  Column DecodeValues(int encoding, const Buffer& encoded, int64_t count, bool are_all) const;
  Column DecodePlain(const Buffer& encoded, int64_t count) const;
  Column DecodeDictionaryCodes(ByteReader in, int64_t count) const;

  const File& file_;
  int64_t file_bytes_;
  int64_t offset_;
  int64_t end_;
  int64_t rows_;
  int64_t end_row_;
  bool is_optional_;
  StoredForm form_;
  ColumnType type_;  // As it is stored.
  std::shared_ptr<arrow::util::Codec> codec_;
  Buffer ahead_;  // The bytes from the offset on that have been read already.
  std::shared_ptr<const Column> dictionary_;
  Column page_;
  RowRange page_rows_;
};

}  // namespace riffle
