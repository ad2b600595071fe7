#pragma once

#include <string_view>

#include "io/codecs/byte_stream.h"

namespace riffle {

/// Reads a file forwards through a buffer, which is padded.
class FileCursor {
 public:
  FileCursor(const fs::path& path, int64_t position);

  /// The next bytes: at least `least` of them, unless the file ends. Valid until the next Peek.
  std::string_view Peek(size_t least = 1);
  void Skip(int64_t bytes) { position_ += bytes; }

  /// Fails if the file is cut off before that many bytes.
  std::string_view Take(size_t bytes);
  uint64_t TakeLittleEndian(int bytes);
  uint64_t TakeBigEndian(int bytes);

  int64_t position() const { return position_; }
  int64_t size() const { return size_; }
  bool at_end() const { return position_ >= size_; }

  /// For walks from header to header, which need few of the bytes between.
  void ReadSparingly() { read_bytes_ = 512; }

 private:
  File file_;
  int64_t size_;
  int64_t position_;
  size_t read_bytes_;
  Buffer buffer_;
  int64_t buffer_begin_ = 0;
  int64_t buffer_end_ = 0;
};

[[noreturn]] void FailAsCutOff();
[[noreturn]] void FailAsDamaged(std::string_view detail);

/// Decodes the frames (members, blocks) that start within a range of a file.
class Decoder : public ByteStream {
 public:
  Decoder(const fs::path& path, int64_t begin, int64_t end) : input_(path, begin), end_(end) {}
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  size_t Read(char* out, size_t size) final;
  void Extend() final { end_ = kToTheEnd; }
  int64_t file_position() const final { return input_.position(); }

 protected:
  struct Progress {
    size_t bytes;
    bool frame_ended;
  };

  /// Reads what precedes a frame's data, or decodes a whole small frame into `block_`.
  virtual void BeginFrame() = 0;

  /// Decodes some more of the frame. By default that is `block_`.
  virtual Progress Decode(char* out, size_t size);

  /// Fails if the file must not end here.
  virtual void CheckEnd() const {}

  /// For Decode: skips what a library has consumed, and fails if it is stuck for want of input.
  Progress Advance(size_t consumed, Progress progress);

  FileCursor input_;
  int64_t end_;
  bool in_frame_ = false;
  Buffer block_;
};

template <class Kind>
ByteStreamPtr OpenDecoder(const fs::path& path, int64_t begin, int64_t end) {
  return std::make_unique<Kind>(path, begin, end);
}

/// Keeps offsets that are at least `spacing` apart.
class SpacedStarts {
 public:
  explicit SpacedStarts(int64_t spacing) : spacing_(spacing) {}

  void Add(int64_t offset) {
    if (offset >= next_wanted()) starts.push_back(offset);
  }
  int64_t next_wanted() const { return (starts.empty() ? 0 : starts.back()) + spacing_; }

  std::vector<int64_t> starts;

 private:
  int64_t spacing_;
};

}  // namespace riffle
