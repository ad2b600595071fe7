#include "io/codecs/encoding.h"

#include <array>
#include <cerrno>

#include <iconv.h>
#include <simdjson.h>

#include "base/byte_size.h"
#include "base/error.h"

namespace riffle {
namespace {

class Converter {
 public:
  explicit Converter(const std::string& encoding) : handle_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<intptr_t>(handle_) == -1) {
      Fail<UsageError>("unknown encoding \"{}\"; `iconv -l` lists the names", encoding);
    }
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { iconv_close(handle_); }

  /// Drops what it converts from `in`, and moves `out` on. Returns 0 or why it stopped, as errno.
  int Convert(std::string_view& in, char*& out, size_t room) {
    char* next = const_cast<char*>(in.data());
    size_t left = in.size();
    const bool stopped = iconv(handle_, &next, &left, &out, &room) == static_cast<size_t>(-1);
    in = {next, left};
    return stopped ? errno : 0;
  }

 private:
  iconv_t handle_;
};

[[noreturn]] void FailAsNotIn(const std::string& encoding, char byte) {
  Fail("it holds bytes that are not {} (0x{:02X}); pass another --option encoding=NAME", encoding,
       static_cast<uint8_t>(byte));
}

class Utf8Stream final : public ByteFilter {
 public:
  Utf8Stream(ByteStreamPtr input, const std::string& encoding)
      : ByteFilter(std::move(input)), encoding_(encoding), converter_(encoding) {}

  size_t Read(char* out, size_t size) override {
    size_t done = 0;
    while (done < size && (!converted_.empty() || ConvertMore())) {
      const size_t count = converted_.copy(out + done, size - done);
      converted_.remove_prefix(count);
      done += count;
    }
    return done;
  }

 private:
  static constexpr size_t kBufferBytes = 64 * kKiB;

  bool ConvertMore() {
    std::memmove(raw_buffer_.data(), raw_.data(), raw_.size());
    const size_t added = input_->Read(raw_buffer_.data() + raw_.size(), kBufferBytes - raw_.size());
    raw_ = {raw_buffer_.data(), raw_.size() + added};
    if (raw_.empty()) return false;
    char* end = converted_buffer_.data();
    const int cause = converter_.Convert(raw_, end, converted_buffer_.size());
    if (cause == EILSEQ || (cause == EINVAL && added == 0)) FailAsNotIn(encoding_, raw_[0]);
    converted_ = {converted_buffer_.data(), end};
    return true;
  }

  std::string encoding_;
  Converter converter_;
  Buffer raw_buffer_ = Buffer::Allocate(kBufferBytes);
  Buffer converted_buffer_ = Buffer::Allocate(4 * kBufferBytes);
  std::string_view raw_ = raw_buffer_.view().substr(0, 0);
  std::string_view converted_;
};

}  // namespace

ByteStreamPtr DecodeToUtf8(ByteStreamPtr input, const std::string& encoding) {
  return std::make_unique<Utf8Stream>(std::move(input), encoding);
}

std::function<void(std::string_view, ByteWriter&)> Utf8Converter(const std::string& encoding) {
  return [converter = std::make_shared<Converter>(encoding), encoding](std::string_view text,
                                                                       ByteWriter& out) {
    const size_t room = 4 * text.size();
    char* end = out.Reserve(room);
    if (converter->Convert(text, end, room) != 0) FailAsNotIn(encoding, text[0]);
    out.Commit(end);
  };
}

bool IsSingleByteEncoding(const std::string& encoding) {
  Converter converter(encoding);
  for (int value = 0; value < 256; ++value) {
    const auto byte = static_cast<char>(value);
    std::string_view in(&byte, 1);
    std::array<char, 16> character{};
    char* end = character.data();
    const int cause = converter.Convert(in, end, character.size());
    if (cause != EILSEQ && end == character.data()) return false;
  }
  return true;
}

size_t FindInvalidUtf8(std::string_view text) {
  if (simdjson::validate_utf8(text)) return std::string_view::npos;
  Converter converter("UTF-8");
  const Buffer copy = Buffer::Allocate(text.size());
  std::string_view rest = text;
  char* end = copy.data();
  converter.Convert(rest, end, copy.size());
  return std::min(text.size() - rest.size(), text.size() - 1);
}

}  // namespace riffle
