#pragma once

#include <memory>

#include <arrow/util/type_fwd.h>
#include <parquet/type_fwd.h>

#include "base/bytes.h"
#include "base/file.h"
#include "columns/batch.h"
#include "io/parquet/page_header.h"
#include "io/parquet/stored_form.h"

namespace parquet {
class ColumnChunkMetaData;
}

namespace riffle {

/// Reads one column chunk of flat numbers or text, a page at a time. Dictionary-encoded text stays
/// coded, plain text is not copied, and checksums are verified.
class ChunkReader {
 public:
  /// Whether the chunk uses only encodings that this reader has.
  static bool Supports(const parquet::ColumnChunkMetaData& chunk);

  /// Starts at `first_row`; the pages before it are not read.
  ChunkReader(const File& file, int64_t file_bytes, const parquet::ColumnChunkMetaData& chunk,
              bool is_optional, StoredForm form, int64_t first_row);

  Column Read(int64_t rows);

 private:
  Buffer Fetch(size_t least_bytes, size_t wanted_bytes);
  PageHeader ReadHeader();
  Buffer Decompress(const Buffer& stored, size_t bytes) const;
  void LoadPage();
  Column DecodeDataPage(const PageHeader& header, const Buffer& stored) const;
  Column DecodeValues(int encoding, const Buffer& encoded, int64_t count) const;
  Column DecodePlain(const Buffer& encoded, int64_t count) const;
  Column DecodeDictionaryCodes(ByteReader in, int64_t count) const;

  const File& file_;
  int64_t file_bytes_;
  int64_t offset_;
  int64_t end_;
  int64_t unloaded_rows_;
  bool is_optional_;
  StoredForm form_;
  ColumnType type_;  // As it is stored.
  std::shared_ptr<arrow::util::Codec> codec_;
  Buffer ahead_;  // The bytes from the offset on that have been read already.
  std::shared_ptr<const Column> dictionary_;
  Column page_;
  int64_t row_in_page_;
};

}  // namespace riffle
