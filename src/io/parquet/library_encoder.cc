#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <parquet/arrow/writer.h>
#include <parquet/metadata.h>

#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "io/parquet/chunk_encoder.h"
#include "io/parquet/parquet_schema.h"

namespace riffle {
namespace {

/// Has Arrow write the column as a file in memory, and lifts the chunks out of that.
class Encoder final : public ChunkEncoder {
 public:
  Encoder(const std::shared_ptr<arrow::Field>& field, CodecChoice codec)
      : schema_(arrow::schema({WithPlainLists(field)})),
        file_(Check(arrow::io::BufferOutputStream::Create(0, pool::ForArrow()))) {
    constexpr int64_t kDictionaryBytes = 256 << 10;  // A failed attempt then costs little.
    const auto properties = parquet::WriterProperties::Builder()
                                .memory_pool(pool::ForArrow())
                                ->compression(codec.value_or(parquet::Compression::SNAPPY))
                                ->dictionary_pagesize_limit(kDictionaryBytes)
                                ->max_row_group_length(INT64_MAX)
                                ->enable_page_checksum()
                                ->enable_store_decimal_as_integer()
                                ->disable_write_page_index()
                                ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
                                ->build();
    writer_ =
        Check(parquet::arrow::FileWriter::Open(*schema_, pool::ForArrow(), file_, properties));
  }

  void Add(const Column& column) override {
    bytes_ += column.ByteSize();
    Check(writer_->WriteRecordBatch(*ToArrow(Batch{column.size, {column}}, schema_)));
  }

  int64_t bytes() const override { return bytes_; }

  std::vector<EncodedChunk> Finish() override {
    Check(writer_->Close());
    const std::shared_ptr<arrow::Buffer> file = Check(file_->Finish());
    const auto row_group = writer_->metadata()->RowGroup(0);
    std::vector<EncodedChunk> chunks;
    for (int leaf = 0; leaf < row_group->num_columns(); ++leaf) {
      const auto written = row_group->ColumnChunk(leaf);
      const int64_t begin = written->has_dictionary_page() ? written->dictionary_page_offset()
                                                           : written->data_page_offset();
      EncodedChunk& chunk = chunks.emplace_back(EncodedChunk{
          .bytes = {Buffer(file->data() + begin, written->total_compressed_size(), file)},
          .codec = written->compression(),
          .values = written->num_values(),
          .dictionary_bytes = written->data_page_offset() - begin,
          .stored_bytes = written->total_compressed_size(),
          .uncompressed_bytes = written->total_uncompressed_size()});
      for (const parquet::PageEncodingStats& pages : written->encoding_stats()) {
        if (pages.page_type == parquet::PageType::DATA_PAGE) {
          chunk.data_pages[pages.encoding] = pages.count;
        }
      }
      if (const auto statistics = written->encoded_statistics()) chunk.statistics = *statistics;
    }
    return chunks;
  }

 private:
  SchemaPtr schema_;
  std::shared_ptr<arrow::io::BufferOutputStream> file_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  int64_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<ChunkEncoder> LibraryEncoder(const std::shared_ptr<arrow::Field>& field,
                                             CodecChoice codec) {
  return std::make_unique<Encoder>(field, codec);
}

}  // namespace riffle
