#pragma once

#include "base/file.h"
#include "columns/batch.h"
#include "io/parquet/page_header.h"

namespace riffle {

/// Decodes a page of plain values a part at a time. DuckDB writes pages of up to 100MB, which whole
/// would leave both the cache and the budget.
class LargePage {
 public:
  /// Whether it is worth it, and possible if the page is uncompressed or in Snappy's format.
  static bool Suits(const PageHeader& header);

  /// `offset` is that of the page's bytes.
  LargePage(const File& file, int64_t offset, const PageHeader& header, bool is_snappy,
            uint32_t most_definition, ColumnType type);

  /// One or more rows.
  Column Next();
  bool done() const { return next_row_ == rows_; }

 private:
  Column NextValues(int64_t most);
  void Want(size_t bytes);
  bool Decompress(const Buffer& out);
  Buffer Take(size_t bytes);

  const File& file_;
  int64_t offset_;
  size_t stored_bytes_;
  size_t plain_bytes_;
  int64_t rows_;
  bool is_snappy_;
  ColumnType type_;

  size_t stored_done_ = 0;
  size_t plain_done_ = 0;
  Buffer stored_;  // Read, but not yet decompressed.
  Buffer plain_;   // Decompressed, but not yet decoded.
  Buffer validity_;
  int64_t next_row_ = 0;
  int64_t values_left_;
};

}  // namespace riffle
