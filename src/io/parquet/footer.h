#pragma once

#include <span>
#include <string>
#include <vector>

#include <parquet/type_fwd.h>

#include "io/output_format.h"
#include "io/parquet/chunk_encoder.h"

namespace riffle {

/// Adds a row group to a segment's summary. Its chunks directly follow those already there.
void SummarizeRowGroup(int64_t rows, const std::vector<EncodedChunk>& chunks, ByteWriter& summary);

/// Makes the footers of files with one schema.
class FooterWriter {
 public:
  explicit FooterWriter(const arrow::Schema& schema);

  const parquet::SchemaDescriptor& descriptor() const { return *descriptor_; }
  std::string Write(std::span<const Segment> segments) const;

 private:
  std::shared_ptr<parquet::SchemaDescriptor> descriptor_;
  std::shared_ptr<const arrow::KeyValueMetadata> arrow_schema_;
};

}  // namespace riffle
