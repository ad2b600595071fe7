#include "io/codecs/byte_stream.h"

#include "base/byte_size.h"

namespace riffle {
namespace {

class PlainStream final : public ByteStream {
 public:
  PlainStream(const fs::path& path, int64_t begin, int64_t end)
      : file_(File::OpenToRead(path)), position_(begin), end_(std::min(end, file_.Size())) {}

  size_t Read(char* out, size_t size) override {
    const int64_t count = std::clamp<int64_t>(end_ - position_, 0, size);
    file_.ReadAt(std::exchange(position_, position_ + count), out, count);
    return count;
  }

  void Extend() override { end_ = file_.Size(); }
  int64_t file_position() const override { return position_; }

 private:
  File file_;
  int64_t position_;
  int64_t end_;
};

class SlicedStream final : public ByteFilter {
 public:
  SlicedStream(ByteStreamPtr input, int64_t begin, int64_t end)
      : ByteFilter(std::move(input)), left_(end - begin) {
    SkipBytes(*input_, begin);
  }

  size_t Read(char* out, size_t size) override {
    const size_t count = input_->Read(out, std::min<int64_t>(size, left_));
    left_ -= count;
    return count;
  }

  void Extend() override { left_ = kToTheEnd; }

 private:
  int64_t left_;
};

class ObservedStream final : public ByteFilter {
 public:
  ObservedStream(ByteStreamPtr input, std::function<void(int64_t)> observer)
      : ByteFilter(std::move(input)), observer_(std::move(observer)) {}

  size_t Read(char* out, size_t size) override {
    const size_t count = input_->Read(out, size);
    observer_(count);
    return count;
  }

 private:
  std::function<void(int64_t)> observer_;
};

}  // namespace

ByteStreamPtr OpenPlain(const fs::path& path, int64_t begin, int64_t end) {
  return std::make_unique<PlainStream>(path, begin, end);
}

ByteStreamPtr SliceStream(ByteStreamPtr input, int64_t begin, int64_t end) {
  return std::make_unique<SlicedStream>(std::move(input), begin, end);
}

ByteStreamPtr ObserveStream(ByteStreamPtr input, std::function<void(int64_t)> observer) {
  return std::make_unique<ObservedStream>(std::move(input), std::move(observer));
}

int64_t SkipBytes(ByteStream& stream, int64_t bytes) {
  const Buffer dropped = Buffer::Allocate(std::min(bytes, 512 * kKiB));
  int64_t done = 0;
  while (done < bytes) {
    const size_t count =
        stream.Read(dropped.data(), std::min<int64_t>(dropped.size(), bytes - done));
    if (count == 0) break;
    done += count;
  }
  return done;
}

}  // namespace riffle
