#include "io/codecs/compressed_format.h"

#include "base/error.h"

namespace riffle {
namespace {

/// Compresses whole frames at the start of `text`, and returns the rest.
std::string_view CompressFrames(const Codec& codec, std::string_view text, ByteWriter& out) {
  for (; text.size() >= codec.frame_bytes; text.remove_prefix(codec.frame_bytes)) {
    codec.compress(text.substr(0, codec.frame_bytes), out);
  }
  return text;
}

class CompressedSegment final : public SegmentEncoder {
 public:
  CompressedSegment(const OutputFormat& text, const Codec& codec, OutputStream& out)
      : codec_(codec),
        out_(out),
        text_([this](std::string_view bytes) { Take(bytes); }),
        encoder_(text.NewSegment(text_)) {}

  void Add(const Batch& batch) override { encoder_->Add(batch); }

  std::string Finish() override {
    std::string summary = encoder_->Finish();
    text_.Flush();
    frames_.Clear();
    if (pending_.size() > 0) codec_.compress(pending_.view(), frames_);
    out_.Write(frames_.view());
    return summary;
  }

 private:
  void Take(std::string_view bytes) {
    pending_.Append(bytes);
    if (pending_.size() < codec_.frame_bytes) return;
    frames_.Clear();
    const std::string_view rest = CompressFrames(codec_, pending_.view(), frames_);
    out_.Write(frames_.view());
    pending_.Commit(std::ranges::copy(rest, pending_.data()).out);
  }

  const Codec& codec_;
  OutputStream& out_;
  ByteWriter pending_;
  ByteWriter frames_;
  OutputStream text_;
  std::unique_ptr<SegmentEncoder> encoder_;
};

class CompressedFormat final : public OutputFormat {
 public:
  CompressedFormat(std::unique_ptr<OutputFormat> text, const Codec& codec)
      : text_(std::move(text)), codec_(codec) {}

  /// Even an empty header is a frame, since a file of no frames is not valid.
  std::string Header() const override {
    return std::string(codec_.file_start) + Compress(text_->Header());
  }

  std::unique_ptr<SegmentEncoder> NewSegment(OutputStream& out) const override {
    return std::make_unique<CompressedSegment>(*text_, codec_, out);
  }

  std::string Footer(std::span<const Segment> segments) const override {
    const std::string footer = text_->Footer(segments);
    return (footer.empty() ? "" : Compress(footer)) + std::string(codec_.file_end);
  }

 private:
  std::string Compress(std::string_view text) const {
    ByteWriter frames;
    codec_.compress(CompressFrames(codec_, text, frames), frames);
    return std::string(frames.view());
  }

  std::unique_ptr<OutputFormat> text_;
  const Codec& codec_;
};

}  // namespace

std::unique_ptr<OutputFormat> Compressed(std::unique_ptr<OutputFormat> text, const Codec& codec) {
  if (codec.compress == nullptr) {
    Fail<UsageError>(
        "riffle reads {} but does not write it; use gzip, bzip2, xz, zstd, lz4 or snappy",
        codec.name);
  }
  return std::make_unique<CompressedFormat>(std::move(text), codec);
}

}  // namespace riffle
