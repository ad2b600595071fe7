#pragma once

#include <memory>
#include <string>
#include <vector>

#include "columns/batch.h"
#include "io/text/shape.h"
#include "io/text/text_options.h"

namespace riffle {

/// How the records of a file are written. Files that agree share one.
struct TextLayout {
  enum Kind : char {
    kDelimited,
    kJsonLines,
    kJsonValues,  ///< An array, or objects that span lines. It cannot be split.
  };

  Kind kind = kDelimited;
  Dialect dialect;
  std::vector<std::string> names;  ///< Of a delimited file's columns.
};

struct TextColumn {
  std::string name;  ///< In the file.
  TypePtr type;
  const Shape* shape = nullptr;  ///< What the type was inferred from; null if it was declared.
  bool is_as_written = false;    ///< Gives the text of values that `shape` has a type for.
};

struct BadRecord {
  enum Kind {
    kMalformed,
    kUnforeseen,  ///< It fits a wider schema than inference chose.
    kHopeless,    ///< Where the next record starts is unknown, so no mode can go on.
  };

  uint32_t row;
  Kind kind;
  std::string_view text;  ///< The record, within its block.
  std::string reason;
  std::string detail;  ///< The rest of an error message: the value, or what to do.
};

struct ParsedRecords {
  size_t length = 0;           ///< Of the text that was used.
  Batch batch;                 ///< With a row for each record, good or bad.
  std::vector<BadRecord> bad;  ///< A row may have several.
};

/// Parses the records at the start of a block of text, and leaves the rest, such as an unfinished
/// record, for another call. With `is_last`, no more text follows. Not thread-safe.
class RecordReader {
 public:
  virtual ~RecordReader() = default;

  virtual ParsedRecords Read(const Buffer& block, bool is_last) = 0;

  /// Adds what the good records show to the table's shape. The batch has no columns.
  virtual ParsedRecords Learn(const Buffer& block, bool is_last, Shape& table) = 0;
};

/// Holds text that had to be rewritten, and keeps the block that it came from.
class TextArena {
 public:
  explicit TextArena(const Owner& block)
      : owners_(std::make_shared<std::vector<Owner>>(1, block)) {}

  /// Calls write(out), which may use up to `most` bytes and returns the end of what it wrote.
  template <class Write>
  std::string_view Add(size_t most, Write write) {
    constexpr size_t kChunkBytes = 32 << 10;
    if (!free_ || most > free_.size()) {
      free_ = Buffer::Allocate(std::max(most, kChunkBytes));
      owners_->push_back(free_.owner());
    }
    const std::string_view text(free_.data(), write(free_.data()));
    free_ = free_.Slice(text.size(), free_.size() - text.size());
    return text;
  }

  Owner owner() const { return owners_; }

 private:
  std::shared_ptr<std::vector<Owner>> owners_;
  Buffer free_;
};

/// The arguments must outlive the reader. A delimited file has to have the columns.
std::unique_ptr<RecordReader> DelimitedReader(const TextLayout& layout, const TextOptions& options,
                                              std::vector<TextColumn> columns);

/// Keys that `table` lacks are unforeseen; if it is null, they are ignored.
std::unique_ptr<RecordReader> JsonReader(const TextLayout& layout, const TextOptions& options,
                                         const std::vector<TextColumn>& columns,
                                         const Shape* table);

/// A value as an error message shows it: in quotes, and cut short.
std::string Excerpt(std::string_view text);

/// The record for a value of `column` that is not of `type`.
BadRecord Misfit(uint32_t row, std::string_view record, const std::string& column,
                 const arrow::DataType& type, bool is_inferred, std::string_view value);

}  // namespace riffle
