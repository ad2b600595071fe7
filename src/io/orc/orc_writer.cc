#include <arrow/type.h>

#include "base/error.h"
#include "io/orc/orc_format.h"
#include "io/orc/orc_tail.h"
#include "io/orc/orc_types.h"
#include "io/orc/orc_vectors.h"

namespace riffle {
namespace {

constexpr int64_t kBlockBytes = 64 * kKiB;

orc::CompressionKind ParseCodec(const std::string& name) {
  static const std::map<std::string, orc::CompressionKind> kCodecs = {
      {"", orc::CompressionKind_ZSTD},         {"zstd", orc::CompressionKind_ZSTD},
      {"none", orc::CompressionKind_NONE},     {"uncompressed", orc::CompressionKind_NONE},
      {"zlib", orc::CompressionKind_ZLIB},     {"gzip", orc::CompressionKind_ZLIB},
      {"snappy", orc::CompressionKind_SNAPPY}, {"lz4", orc::CompressionKind_LZ4}};
  if (kCodecs.contains(name)) return kCodecs.at(name);
  Fail<UsageError>("ORC has no compression \"{}\"; choose from zstd, snappy, zlib, lz4, none",
                   name);
}

/// Holds what liborc writes until it is taken.
class HeldOutput final : public orc::OutputStream {
 public:
  uint64_t getLength() const override { return length_; }
  uint64_t getNaturalWriteSize() const override { return kBlockBytes; }
  const std::string& getName() const override { return name_; }
  void close() override {}
  void write(const void* bytes, size_t size) override {
    held_.Append({static_cast<const char*>(bytes), size});
    length_ += size;
  }

  Buffer Take() { return held_.Finish(); }

 private:
  ByteWriter held_;
  uint64_t length_ = 0;
  std::string name_;
};

/// The stripes of a file of its own, which say nothing of where they lie.
class OrcSegment final : public SegmentEncoder {
 public:
  OrcSegment(const SchemaPtr& schema, const orc::WriterOptions& options, OutputStream& out)
      : schema_(schema),
        type_(OrcTypeOf(*schema)),
        out_(out),
        writer_(orc::createWriter(*type_, &held_, options)),
        vectors_(writer_->createRowBatch(0)) {
    held_.Take();  // The magic.
  }

  void Add(const Batch& batch) override {
    constexpr int64_t kStepRows = 8 * kKiB;  // liborc's vectors then stay in cache.
    auto& rows = static_cast<orc::StructVectorBatch&>(*vectors_);
    for (int64_t done = 0; done < batch.rows; done += kStepRows) {
      const Batch step = batch.Slice(done, std::min(kStepRows, batch.rows - done));
      rows.resize(step.rows);
      rows.numElements = step.rows;
      std::fill_n(rows.notNull.data(), step.rows, 1);
      std::vector<Owner> texts(step.columns.size());
      for (int i = 0; i < schema_->num_fields(); ++i) {
        texts[i] = FillVector(step.columns[i], *schema_->field(i)->type(), *type_->getSubtype(i),
                              *rows.fields[i]);
      }
      writer_->add(rows);
      out_.Write(held_.Take().view());
    }
  }

  std::string Finish() override {
    writer_->close();
    const Buffer bytes = held_.Take();
    const ClosingBytes closing(bytes.view());
    out_.Write(closing.last_stripe);
    return closing.summary;
  }

 private:
  SchemaPtr schema_;
  std::unique_ptr<orc::Type> type_;
  OutputStream& out_;
  HeldOutput held_;
  std::unique_ptr<orc::Writer> writer_;
  std::unique_ptr<orc::ColumnVectorBatch> vectors_;
};

class OrcFormat final : public OutputFormat {
 public:
  explicit OrcFormat(const FormatOptions& options) : schema_(options.schema) {
    OrcTypeOf(*schema_);
    options_.setCompression(ParseCodec(options.compression))
        .setCompressionBlockSize(kBlockBytes)
        .setOutputBufferCapacity(kBlockBytes)
        .setStripeSize(options.tuning.row_group_bytes)
        .setDictionaryKeySizeThreshold(0.5);
  }

  std::string Header() const override { return std::string(kOrcMagic); }

  std::unique_ptr<SegmentEncoder> NewSegment(OutputStream& out) const override {
    return std::make_unique<OrcSegment>(schema_, options_, out);
  }

  std::string Footer(std::span<const Segment> segments) const override {
    return JoinTails(segments);
  }

 private:
  SchemaPtr schema_;
  orc::WriterOptions options_;
};

}  // namespace

std::unique_ptr<OutputFormat> OrcWriter(const FormatOptions& options) {
  return std::make_unique<OrcFormat>(options);
}

}  // namespace riffle
