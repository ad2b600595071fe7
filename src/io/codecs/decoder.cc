#include "io/codecs/decoder.h"

#include <bit>

#include "base/byte_size.h"
#include "base/error.h"

namespace riffle {

void FailAsCutOff() { Fail("the compressed data is cut off"); }

void FailAsDamaged(std::string_view detail) { Fail("the compressed data is damaged: {}", detail); }

void VerifyChecksum(CountedChecksum found, CountedChecksum stored) {
  if (found.sum != stored.sum) FailAsDamaged("its checksum (CRC) does not match");
  if (stored.count >= 0 && static_cast<uint32_t>(found.count) != stored.count) {
    FailAsDamaged("its length does not match");
  }
}

FileCursor::FileCursor(const fs::path& path, int64_t position)
    : file_(File::OpenToRead(path)),
      size_(file_.Size()),
      position_(position),
      read_bytes_(128 * kKiB) {}

std::string_view FileCursor::Peek(size_t least) {
  if (at_end()) return {};
  const int64_t left = size_ - position_;
  if (position_ < buffer_begin_ || position_ + std::min<int64_t>(least, left) > buffer_end_) {
    const size_t bytes = std::min<int64_t>(least + read_bytes_, left);
    if (bytes > buffer_.size()) buffer_ = Buffer::Allocate(bytes);
    file_.ReadAt(position_, buffer_.data(), bytes);
    buffer_begin_ = position_;
    buffer_end_ = position_ + bytes;
  }
  return buffer_.view().substr(position_ - buffer_begin_, buffer_end_ - position_);
}

std::string_view FileCursor::Take(size_t bytes) {
  if (static_cast<int64_t>(bytes) > size_ - position_) FailAsCutOff();
  const std::string_view taken = Peek(bytes).substr(0, bytes);
  Skip(bytes);
  return taken;
}

uint64_t FileCursor::TakeLittleEndian(int bytes) {
  uint64_t value = 0;
  std::memcpy(&value, Take(bytes).data(), bytes);
  return value;
}

uint64_t FileCursor::TakeBigEndian(int bytes) {
  return std::byteswap<uint64_t>(TakeLittleEndian(bytes)) >> (64 - 8 * bytes);
}

size_t Decoder::Read(char* out, size_t size) {
  size_t done = 0;
  while (done < size) {
    if (in_frame_) {
      const Progress progress = Decode(out + done, size - done);
      done += progress.bytes;
      in_frame_ = !progress.frame_ended;
    } else if (input_.at_end()) {
      if (input_.position() > input_.size()) FailAsCutOff();
      CheckEnd();
      break;
    } else if (input_.position() >= end_) {
      // Otherwise the next reader has started at something that only looked like a frame.
      if (input_.position() > end_) FailAsDamaged("its blocks overlap");
      break;
    } else {
      in_frame_ = true;
      BeginFrame();
    }
  }
  return done;
}

Decoder::Progress Decoder::Decode(char* out, size_t size) {
  const size_t count = std::min(size, block_.size());
  std::copy_n(block_.data(), count, out);
  block_ = block_.Slice(count, block_.size() - count);
  return {count, block_.size() == 0};
}

Decoder::Progress Decoder::Advance(size_t consumed, Progress progress) {
  if (consumed == 0 && progress.bytes == 0 && !progress.frame_ended && input_.at_end()) {
    FailAsCutOff();
  }
  input_.Skip(consumed);
  return progress;
}

}  // namespace riffle
