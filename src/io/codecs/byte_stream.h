#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/file.h"
#include "io/codecs/checksum_share.h"

namespace riffle {

constexpr int64_t kToTheEnd = INT64_MAX;

/// The bytes of a range of a file, decoded. Errors need not name the file.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Fills `out`, unless the range ends first. Returns how many bytes it wrote.
  virtual size_t Read(char* out, size_t size) = 0;

  /// Moves the end of the range to the end of the file.
  virtual void Extend() = 0;

  /// How far into the file the bytes read so far reach.
  virtual int64_t file_position() const = 0;

  /// What the range adds to checksums that span ranges. Call it once, after the last Read.
  virtual ChecksumShare FinishChecksums() { return {}; }
};

using ByteStreamPtr = std::unique_ptr<ByteStream>;

/// A stream that draws on another.
class ByteFilter : public ByteStream {
 public:
  explicit ByteFilter(ByteStreamPtr input) : input_(std::move(input)) {}

  void Extend() override { input_->Extend(); }
  int64_t file_position() const override { return input_->file_position(); }
  ChecksumShare FinishChecksums() override { return input_->FinishChecksums(); }

 protected:
  ByteStreamPtr input_;
};

ByteStreamPtr OpenPlain(const fs::path& path, int64_t begin, int64_t end);

/// Bytes `begin` to `end` of what `input` yields. Those before are read and dropped.
ByteStreamPtr SliceStream(ByteStreamPtr input, int64_t begin, int64_t end);

/// Tells `observer` of every read, with its size. The observer may throw to stop the work.
ByteStreamPtr ObserveStream(ByteStreamPtr input, std::function<void(int64_t)> observer);

/// Reads and drops up to `bytes`, and returns how many there were.
int64_t SkipBytes(ByteStream& stream, int64_t bytes);

}  // namespace riffle
