#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "io/parquet/chunk_encoder.h"

namespace riffle {

/// The levels of a page of a nested column, encoded.
struct PageLevels {
  Buffer bytes;
  int64_t count;
  int64_t values;  ///< The others stand for a NULL or an empty list.
};

/// Collects the pages of a column chunk, by default a flat and optional one. It compresses them at
/// the end, when a trial on some of them has shown whether that pays.
class PageWriter {
 public:
  using Compressor = std::function<Buffer(std::string_view)>;

  explicit PageWriter(CodecChoice codec) : codec_(codec) {}

  /// Gives the next page these levels, in place of those of its column.
  void UseLevels(PageLevels levels) { next_levels_ = std::move(levels); }

  bool has_next_levels() const { return next_levels_.has_value(); }

  /// Writes the levels of the rows of `column`; their values go to the result, up to EndPage.
  ByteWriter& BeginPage(const Column& column, size_t value_bytes);
  void EndPage(parquet::Encoding::type encoding);

  /// A whole page of the valid rows' codes into a dictionary that has `entries` so far.
  void AddCodedPage(const Column& column, std::span<const uint32_t> codes, size_t entries);

  /// Plain values for the coded pages.
  void SetDictionary(const Buffer& plain, int64_t entries);

  int64_t rows() const { return rows_; }
  int64_t bytes() const { return bytes_; }

  /// Sets all but the least and greatest value.
  EncodedChunk Finish();

 private:
  struct Page {
    Buffer body;
    int64_t values;
    parquet::Encoding::type encoding;
    bool is_dictionary;
  };

  /// One for each page, or none if the chunk stays uncompressed.
  std::vector<Compressor> ChooseCompressors() const;

  /// Whether the dictionary has already saved more than the codec would on plain values.
  bool DictionaryBeatsCodec(double codec_ratio) const;

  CodecChoice codec_;
  std::vector<Page> pages_;
  std::optional<PageLevels> next_levels_;
  ByteWriter open_page_;
  int64_t open_rows_ = 0;
  int64_t rows_ = 0;
  int64_t nulls_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace riffle
