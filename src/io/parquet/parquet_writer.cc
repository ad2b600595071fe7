#include <arrow/type.h>
#include <parquet/schema.h>

#include "base/error.h"
#include "io/parquet/footer.h"
#include "io/parquet/leaf_encoder.h"
#include "io/parquet/parquet_format.h"
#include "io/parquet/parquet_schema.h"

namespace riffle {
namespace {

CodecChoice ParseCodec(const std::string& name) {
  using parquet::Compression;
  // Arrow's LZ4 is Parquet's LZ4_RAW, the one that all readers agree on.
  static const std::map<std::string, Compression::type> kCodecs = {
      {"none", Compression::UNCOMPRESSED}, {"uncompressed", Compression::UNCOMPRESSED},
      {"snappy", Compression::SNAPPY},     {"gzip", Compression::GZIP},
      {"zstd", Compression::ZSTD},         {"lz4", Compression::LZ4},
      {"brotli", Compression::BROTLI}};
  if (name.empty()) return std::nullopt;
  if (kCodecs.contains(name)) return kCodecs.at(name);
  std::vector<std::string> names;
  for (const auto& [known, codec] : kCodecs) names.push_back(known);
  Fail<UsageError>("Parquet has no compression \"{}\"{}", name, Suggest(name, names));
}

class ParquetFormat final : public OutputFormat {
 public:
  explicit ParquetFormat(const FormatOptions& options)
      : schema_(options.schema),
        tuning_(options.tuning),
        codec_(ParseCodec(options.compression)),
        footer_(*schema_) {
    const parquet::SchemaDescriptor& descriptor = footer_.descriptor();
    for (int column = 0, leaf = 0; column < schema_->num_fields(); ++column) {
      const parquet::schema::Node* root = descriptor.group_node()->field(column).get();
      auto& forms = forms_.emplace_back(
          StoredForm::OfLeaves(descriptor, leaf, *schema_->field(column)->type()));
      const auto is_bytes = [](StoredForm form) {
        return form.type().kind == ColumnType::kFixedBytes;
      };
      if (std::ranges::any_of(forms, is_bytes)) forms.clear();
      while (leaf < descriptor.num_columns() && descriptor.GetColumnRoot(leaf) == root) ++leaf;
    }
  }

  std::string Header() const override { return "PAR1"; }
  std::unique_ptr<SegmentEncoder> NewSegment(OutputStream& out) const override;
  std::string Footer(std::span<const Segment> segments) const override {
    return footer_.Write(segments);
  }

  const Tuning& tuning() const { return tuning_; }

  std::vector<std::unique_ptr<ChunkEncoder>> NewRowGroup(int64_t expected_rows) const {
    std::vector<std::unique_ptr<ChunkEncoder>> encoders(forms_.size());
    for (int column = 0; column < schema_->num_fields(); ++column) {
      encoders[column] = NewEncoder(column, expected_rows);
    }
    return encoders;
  }

 private:
  std::unique_ptr<ChunkEncoder> NewEncoder(int column, int64_t expected_rows) const {
    const std::shared_ptr<arrow::Field>& field = schema_->field(column);
    if (forms_[column].empty()) return LibraryEncoder(field, codec_);
    std::vector<std::unique_ptr<LeafEncoder>> leaves;
    for (const StoredForm& form : forms_[column]) {
      leaves.push_back(form.is_boolean()           ? BooleanEncoder(codec_)
                       : form.type().is_variable() ? TextEncoder(expected_rows, codec_)
                                                   : NumberEncoder(form, expected_rows, codec_));
    }
    if (TypeOf(*field->type()).kind != ColumnType::kNested) return std::move(leaves[0]);
    return NestedEncoder(field, std::move(leaves));
  }

  SchemaPtr schema_;
  Tuning tuning_;
  CodecChoice codec_;
  FooterWriter footer_;
  std::vector<std::vector<StoredForm>> forms_;  // Empty for a column that Arrow encodes.
};

/// Encodes each batch as it comes, while it is in cache, and writes a row group when that is full.
class ParquetSegment final : public SegmentEncoder {
 public:
  ParquetSegment(const ParquetFormat& format, OutputStream& out)
      : format_(format), tuning_(format.tuning()), out_(out) {}

  void Add(const Batch& batch) override {
    if (expected_rows_ > 0) return Encode(batch);
    // The best encodings depend on the size of a row group, so see first whether the segment is
    // small.
    held_.push_back(batch);
    held_extent_ += {batch.rows, batch.ByteSize()};
    if (held_extent_.rows < tuning_.batch_rows && held_extent_.bytes < tuning_.batch_bytes) return;
    const int64_t rows_that_fit =
        2 * tuning_.row_group_bytes * held_extent_.rows / held_extent_.bytes;
    EncodeHeld(std::clamp<int64_t>(rows_that_fit, 1, tuning_.row_group_rows));
  }

  std::string Finish() override {
    EncodeHeld(held_extent_.rows);
    WriteRowGroup();
    return std::string(summary_.view());
  }

 private:
  void EncodeHeld(int64_t expected_rows) {
    expected_rows_ = expected_rows;
    for (const Batch& batch : std::exchange(held_, {})) Encode(batch);
  }

  void Encode(const Batch& batch) {
    if (encoders_.empty()) encoders_ = format_.NewRowGroup(expected_rows_);
    int64_t bytes = 0;
    for (size_t column = 0; column < encoders_.size(); ++column) {
      encoders_[column]->Add(batch.columns[column]);
      bytes += encoders_[column]->bytes();
    }
    rows_ += batch.rows;
    if (rows_ < tuning_.row_group_rows && bytes < tuning_.row_group_bytes) return;
    expected_rows_ = rows_;
    WriteRowGroup();
  }

  void WriteRowGroup() {
    if (rows_ == 0) return;
    std::vector<EncodedChunk> chunks;
    for (auto& encoder : std::exchange(encoders_, {})) {
      for (EncodedChunk& chunk : std::exchange(encoder, nullptr)->Finish()) {
        for (const Buffer& bytes : std::exchange(chunk.bytes, {})) out_.Write(bytes.view());
        chunks.push_back(std::move(chunk));
      }
    }
    SummarizeRowGroup(std::exchange(rows_, 0), chunks, summary_);
  }

  const ParquetFormat& format_;
  const Tuning& tuning_;
  OutputStream& out_;
  std::vector<Batch> held_;
  Extent held_extent_;
  int64_t expected_rows_ = 0;
  std::vector<std::unique_ptr<ChunkEncoder>> encoders_;
  int64_t rows_ = 0;
  ByteWriter summary_;
};

std::unique_ptr<SegmentEncoder> ParquetFormat::NewSegment(OutputStream& out) const {
  return std::make_unique<ParquetSegment>(*this, out);
}

}  // namespace

std::unique_ptr<OutputFormat> ParquetWriter(const FormatOptions& options) {
  return std::make_unique<ParquetFormat>(options);
}

}  // namespace riffle
