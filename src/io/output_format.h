#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/file.h"
#include "base/tuning.h"
#include "columns/batch.h"

namespace riffle {

using ByteSink = std::function<void(std::string_view)>;

/// Counts bytes on their way to a sink, and joins small writes.
class OutputStream {
 public:
  explicit OutputStream(ByteSink sink) : sink_(std::move(sink)) {}

  void Write(std::string_view bytes) {
    constexpr size_t kDirectBytes = 128 * kKiB;
    size_ += bytes.size();
    if (bytes.size() < kDirectBytes) pending_.Append(bytes);
    if (bytes.size() >= kDirectBytes || pending_.size() >= kDirectBytes) Flush();
    if (bytes.size() >= kDirectBytes) sink_(bytes);
  }

  void Flush() {
    if (pending_.size() > 0) sink_(pending_.view());
    pending_.Clear();
  }

  int64_t size() const { return size_; }

 private:
  ByteSink sink_;
  ByteWriter pending_;
  int64_t size_ = 0;
};

/// Encodes a run of rows as bytes that are valid at any place between a header and a footer.
class SegmentEncoder {
 public:
  virtual ~SegmentEncoder() = default;
  virtual void Add(const Batch& batch) = 0;

  /// Returns what the footer has to know of the segment.
  virtual std::string Finish() = 0;
};

struct Segment {
  int64_t offset;
  std::string summary;
};

/// A file is a header, segments and a footer, so any number of threads and ranks can write one.
/// Thread-safe.
class OutputFormat {
 public:
  virtual ~OutputFormat() = default;
  virtual std::string Header() const = 0;
  virtual std::unique_ptr<SegmentEncoder> NewSegment(OutputStream& out) const = 0;
  virtual std::string Footer(std::span<const Segment> segments) const = 0;
};

struct FormatOptions {
  SchemaPtr schema;
  std::string compression;  ///< Empty for the format's default.
  Tuning tuning;
  std::map<std::string, std::string> settings;  ///< A text writer's options.
};

}  // namespace riffle
