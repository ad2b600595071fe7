#pragma once

#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/buffer.h"

namespace riffle {

/// A growing string of bytes in pooled memory.
class ByteWriter {
 public:
  /// Room for `bytes` more, plus padding. Write there, then pass the end to Commit.
  char* Reserve(size_t bytes) {
    if (!buffer_ || size_ + bytes > buffer_.size()) Grow(bytes);
    return buffer_.data() + size_;
  }
  void Commit(const char* end) { size_ = end - buffer_.data(); }

  void Append(std::string_view bytes) {
    Commit(std::ranges::copy(bytes, Reserve(bytes.size())).out);
  }
  void Append(char byte) { Put(byte); }

  template <class T>
    requires std::is_trivially_copyable_v<T>
  void Put(const T& value) {
    Commit(Store(Reserve(sizeof(T)), value));
  }

  /// Writes the length first, for ByteReader::GetString.
  void PutString(std::string_view text) {
    Put<uint64_t>(text.size());
    Append(text);
  }

  /// Writes a contiguous range of plain values, for ByteReader::GetArray.
  template <std::ranges::contiguous_range Range>
  void PutArray(const Range& values) {
    PutString({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0])});
  }

  /// Seven bits a byte, lowest first, as in Parquet and Snappy.
  void PutVarint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) Append(static_cast<char>(value | 0x80));
    Append(static_cast<char>(value));
  }

  char* data() { return buffer_.data(); }
  size_t size() const { return size_; }
  size_t capacity() const { return buffer_.size(); }
  std::string_view view() const { return {buffer_.data(), size_}; }
  void Clear() { size_ = 0; }

  /// Hands over the bytes and starts afresh.
  Buffer Finish() {
    Reserve(0);
    return std::exchange(buffer_, {}).Slice(0, std::exchange(size_, 0));
  }

 private:
  void Grow(size_t bytes);

  Buffer buffer_;
  size_t size_ = 0;
};

/// Reads what a ByteWriter wrote, and throws rather than read past the end.
class ByteReader {
 public:
  ByteReader() = default;
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view Take(size_t bytes) {
    if (bytes > rest_.size()) FailAtEnd();
    const std::string_view taken(rest_.data(), bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

  template <class T>
  T Get() {
    return Load<T>(Take(sizeof(T)).data());
  }

  std::string_view GetString() { return Take(Get<uint64_t>()); }

  template <class T>
  std::vector<T> GetArray() {
    const std::string_view bytes = GetString();
    if (bytes.size() % sizeof(T) != 0) FailAtEnd();
    std::vector<T> values(bytes.size() / sizeof(T));
    std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
    return values;
  }

  uint64_t GetVarint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = Get<uint8_t>();
      value |= uint64_t{byte & 0x7Fu} << shift;
      if (byte < 0x80) break;
    }
    return value;
  }

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }

 private:
  [[noreturn]] static void FailAtEnd();

  std::string_view rest_;
};

}  // namespace riffle
