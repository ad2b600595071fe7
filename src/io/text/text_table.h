#pragma once

#include <map>
#include <memory>
#include <string>

#include "columns/source.h"
#include "io/codecs/codec.h"
#include "io/text/record_reader.h"

namespace riffle {

/// What the sample of a text file has shown.
struct TextFile {
  struct Facts {
    int64_t size = 0;
    int64_t text_bytes = 0;         ///< Estimated, unless the file is plain or small.
    int64_t rows = 0;               ///< Estimated; 0 only if there is surely nothing to read.
    int64_t data_offset = 0;        ///< In the text: after BOM, titles and header.
    int64_t lines_before = 0;       ///< Before that.
    bool has_long_records = false;  ///< Some span lines.
    bool is_all_sampled = true;
  };

  std::string path;
  const Codec* codec = nullptr;
  Facts facts;
  std::shared_ptr<const TextLayout> layout;
};

/// The text files of a dataset, and the columns that they have between them.
struct TextTable {
  explicit TextTable(const FormatSettings& settings) : options(settings) {}

  /// Chooses the columns and their types from `shape` and the options.
  void Settle();

  /// The places in `columns` of those that a file has.
  std::vector<int> ColumnsOf(const TextFile& file) const;
  SchemaPtr SchemaOf(const std::vector<int>& places) const;
  double RowBytesOf(const TextColumn& column) const;
  Extent ExtentOf(const TextFile& file) const;

  std::unique_ptr<RecordReader> NewReader(const TextLayout& layout,
                                          std::vector<TextColumn> wanted) const;

  TextOptions options;
  std::map<int, TextFile> files;  ///< By their number in the dataset.
  std::shared_ptr<Shape> shape = std::make_shared<Shape>();
  int64_t rows_seen = 0;  ///< By `shape`.
  std::vector<TextColumn> columns;
  int corrupt_column = -1;      ///< Its place in `columns`.
  bool is_declared = false;     ///< By a catalog, so that its files may lack some columns.
  bool may_stop_early = false;  ///< Only a few first rows are wanted, so files are not split.
};

/// What a dataset calls the twin of a column that gives its values as they were written.
std::string AsWrittenName(const std::string& name);

}  // namespace riffle
