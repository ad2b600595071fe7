#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <parquet/statistics.h>
#include <parquet/types.h>

#include "columns/batch.h"

namespace riffle {

/// One column of one row group, ready to be written at any offset.
struct EncodedChunk {
  std::vector<Buffer> bytes;  ///< The dictionary page, if any, comes first.
  parquet::Compression::type codec = parquet::Compression::UNCOMPRESSED;
  int64_t values = 0;
  int64_t dictionary_bytes = 0;
  int64_t stored_bytes = 0;
  int64_t uncompressed_bytes = 0;
  std::map<parquet::Encoding::type, int32_t> data_pages;  ///< How many have each encoding.
  parquet::EncodedStatistics statistics;
};

/// Without a codec, snappy is used where it pays.
using CodecChoice = std::optional<parquet::Compression::type>;

/// Encodes one column of one row group.
class ChunkEncoder {
 public:
  virtual ~ChunkEncoder() = default;
  virtual void Add(const Column& column) = 0;

  /// The memory held so far.
  virtual int64_t bytes() const = 0;

  /// A chunk for each of the column's leaves.
  virtual std::vector<EncodedChunk> Finish() = 0;
};

/// Any column, through Arrow's writer.
std::unique_ptr<ChunkEncoder> LibraryEncoder(const std::shared_ptr<arrow::Field>& field,
                                             CodecChoice codec);

}  // namespace riffle
