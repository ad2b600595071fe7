#include <arrow/io/interfaces.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/compression.h>

#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "io/arrow_ipc/ipc_format.h"

namespace riffle {
namespace {

namespace ipc = arrow::ipc;

/// Where a record batch lies in its segment.
struct Placement {
  int64_t offset;
  int64_t metadata_bytes;
  int64_t body_bytes;
};

/// Hands Arrow's bytes to a function, and can pretend to be further into a file.
class CallbackStream final : public arrow::io::OutputStream {
 public:
  explicit CallbackStream(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  arrow::Status Write(const void* data, int64_t bytes) override {
    write_({static_cast<const char*>(data), static_cast<size_t>(bytes)});
    position_ += bytes;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  void JumpTo(int64_t position) { position_ = position; }

 private:
  std::function<void(std::string_view)> write_;
  int64_t position_ = 0;
};

class IpcSegment final : public SegmentEncoder {
 public:
  IpcSegment(SchemaPtr schema, ipc::IpcWriteOptions options, riffle::OutputStream& out)
      : schema_(std::move(schema)),
        options_(std::move(options)),
        stream_([&out](std::string_view bytes) { out.Write(bytes); }) {}

  void Add(const Batch& batch) override {
    ipc::IpcPayload payload;
    Check(ipc::GetRecordBatchPayload(*ToArrow(batch, schema_), options_, &payload));
    const int64_t offset = Check(stream_.Tell());
    int32_t metadata_bytes = 0;
    Check(ipc::WriteIpcPayload(payload, options_, &stream_, &metadata_bytes));
    placements_.Put(Placement{offset, metadata_bytes, payload.body_length});
  }

  std::string Finish() override { return std::string(placements_.view()); }

 private:
  SchemaPtr schema_;
  ipc::IpcWriteOptions options_;
  CallbackStream stream_;
  ByteWriter placements_;
};

class IpcFormat final : public OutputFormat {
 public:
  explicit IpcFormat(const FormatOptions& options) : schema_(options.schema) {
    options_.memory_pool = pool::ForArrow();
    options_.use_threads = false;
    const std::string& codec = options.compression;
    if (codec.empty() || codec == "none" || codec == "uncompressed") return;
    if (codec != "lz4" && codec != "zstd") {
      Fail<UsageError>("Arrow IPC has no compression \"{}\"; choose from none, lz4, zstd", codec);
    }
    options_.codec = Check(arrow::util::Codec::Create(codec == "lz4" ? arrow::Compression::LZ4_FRAME
                                                                     : arrow::Compression::ZSTD));
  }

  std::string Header() const override {
    std::string header;
    CallbackStream stream([&](std::string_view bytes) { header += bytes; });
    const auto writer = Check(ipc::internal::MakePayloadFileWriter(&stream, schema_, options_));
    Check(writer->Start());
    ipc::IpcPayload payload;
    Check(
        ipc::GetSchemaPayload(*schema_, options_, ipc::DictionaryFieldMapper(*schema_), &payload));
    Check(writer->WritePayload(payload));
    return header;
  }

  std::unique_ptr<SegmentEncoder> NewSegment(riffle::OutputStream& out) const override {
    return std::make_unique<IpcSegment>(schema_, options_, out);
  }

  /// Arrow only writes a footer for batches that it has seen, so it is shown hollow ones.
  std::string Footer(std::span<const Segment> segments) const override {
    constexpr int64_t kMessagePrefixBytes = 8;
    std::string footer;
    CallbackStream stream([&](std::string_view bytes) { footer += bytes; });
    const auto writer = Check(ipc::internal::MakePayloadFileWriter(&stream, schema_, options_));
    for (const Segment& segment : segments) {
      for (ByteReader in(segment.summary); !in.done(); footer.clear()) {
        const auto placement = in.Get<Placement>();
        ipc::IpcPayload hollow;
        hollow.type = ipc::MessageType::RECORD_BATCH;
        hollow.metadata =
            ToArrow(Buffer::Filled(placement.metadata_bytes - kMessagePrefixBytes, 0));
        hollow.body_length = placement.body_bytes;
        // The writer notes its position after each message, so an empty one moves it.
        ipc::IpcPayload step;
        step.metadata = ToArrow(Buffer::Filled(0, 0));
        stream.JumpTo(segment.offset + placement.offset - kMessagePrefixBytes);
        Check(writer->WritePayload(step));
        Check(writer->WritePayload(hollow));
      }
    }
    Check(writer->Close());
    return footer;
  }

 private:
  SchemaPtr schema_;
  ipc::IpcWriteOptions options_ = ipc::IpcWriteOptions::Defaults();
};

}  // namespace

std::unique_ptr<OutputFormat> IpcWriter(const FormatOptions& options) {
  return std::make_unique<IpcFormat>(options);
}

}  // namespace riffle
