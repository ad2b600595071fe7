#include "io/parquet/footer.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/file_writer.h>

#include "base/error.h"
#include "io/parquet/parquet_schema.h"

namespace riffle {
namespace {

/// Lists the fields that a summary holds, so that writing and reading cannot disagree.
template <class Chunk, class Visit>
void VisitNumbers(Chunk& chunk, Visit visit) {
  visit(chunk.codec);
  visit(chunk.values);
  visit(chunk.dictionary_bytes);
  visit(chunk.stored_bytes);
  visit(chunk.uncompressed_bytes);
  visit(chunk.statistics.null_count);
  visit(chunk.statistics.has_null_count);
  visit(chunk.statistics.has_min);
  visit(chunk.statistics.has_max);
}

EncodedChunk GetChunk(ByteReader& in) {
  EncodedChunk chunk;
  chunk.statistics.set_min(std::string(in.GetString()));
  chunk.statistics.set_max(std::string(in.GetString()));
  VisitNumbers(chunk, [&]<class T>(T& number) { number = in.Get<T>(); });
  for (uint64_t kinds = in.GetVarint(); kinds > 0; --kinds) {
    const auto encoding = in.Get<parquet::Encoding::type>();
    chunk.data_pages[encoding] = in.Get<int32_t>();
  }
  return chunk;
}

std::shared_ptr<parquet::WriterProperties> PropertiesWith(parquet::Compression::type codec) {
  return parquet::WriterProperties::Builder()
      .created_by("riffle version " RIFFLE_VERSION)
      ->compression(codec)
      ->build();
}

void Describe(EncodedChunk chunk, int64_t offset, parquet::ColumnChunkMetaDataBuilder& builder) {
  // Arrow takes the codec from a file's properties, so each chunk is set up again with its own.
  parquet::ColumnChunkMetaDataBuilder::Make(PropertiesWith(chunk.codec), builder.descr(),
                                            const_cast<void*>(builder.contents()));
  chunk.statistics.set_is_signed(builder.descr()->sort_order() == parquet::SortOrder::SIGNED);
  if (chunk.statistics.is_set()) builder.SetStatistics(chunk.statistics);
  const bool has_dictionary = chunk.dictionary_bytes > 0;
  std::map<parquet::Encoding::type, int32_t> dictionary_pages;
  if (has_dictionary) dictionary_pages[parquet::Encoding::PLAIN] = 1;
  builder.Finish(chunk.values, has_dictionary ? offset : 0, /*index_page_offset=*/-1,
                 offset + chunk.dictionary_bytes, chunk.stored_bytes, chunk.uncompressed_bytes,
                 has_dictionary, has_dictionary && chunk.data_pages.size() > 1, dictionary_pages,
                 chunk.data_pages);
}

}  // namespace

void SummarizeRowGroup(int64_t rows, const std::vector<EncodedChunk>& chunks, ByteWriter& summary) {
  summary.Put(rows);
  for (const EncodedChunk& chunk : chunks) {
    summary.PutString(chunk.statistics.min());
    summary.PutString(chunk.statistics.max());
    VisitNumbers(chunk, [&](auto number) { summary.Put(number); });
    summary.PutVarint(chunk.data_pages.size());
    for (const auto& [encoding, count] : chunk.data_pages) {
      summary.Put(encoding);
      summary.Put(count);
    }
  }
}

FooterWriter::FooterWriter(const arrow::Schema& schema)
    : descriptor_(ParquetSchemaOf(schema)),
      arrow_schema_(arrow::key_value_metadata({kArrowSchemaKey}, {EncodeArrowSchema(schema)})) {}

std::string FooterWriter::Write(std::span<const Segment> segments) const {
  const auto file = parquet::FileMetaDataBuilder::Make(
      descriptor_.get(), PropertiesWith(parquet::Compression::UNCOMPRESSED));
  for (const Segment& segment : segments) {
    int64_t offset = segment.offset;
    for (ByteReader in(segment.summary); !in.done();) {
      parquet::RowGroupMetaDataBuilder& row_group = *file->AppendRowGroup();
      row_group.set_num_rows(in.Get<int64_t>());
      int64_t uncompressed_bytes = 0;
      for (int leaf = 0; leaf < descriptor_->num_columns(); ++leaf) {
        const EncodedChunk chunk = GetChunk(in);
        Describe(chunk, offset, *row_group.NextColumnChunk());
        offset += chunk.stored_bytes;
        uncompressed_bytes += chunk.uncompressed_bytes;
      }
      row_group.Finish(uncompressed_bytes);
    }
  }
  const auto out = Check(arrow::io::BufferOutputStream::Create(0, pool::ForArrow()));
  parquet::WriteFileMetaData(*file->Finish(arrow_schema_), out.get());
  return Check(out->Finish())->ToString();
}

}  // namespace riffle
