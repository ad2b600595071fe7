#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "base/memory_pool.h"

namespace riffle {

/// Keeps some memory alive without saying what it is.
using Owner = std::shared_ptr<const void>;

/// A shared range of bytes. Copies and slices refer to the same memory.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const void* data, size_t size, Owner owner)
      : data_(static_cast<char*>(const_cast<void*>(data))), size_(size), owner_(std::move(owner)) {}

  /// Uninitialised memory from the pool, followed by its padding.
  static Buffer Allocate(size_t size) {
    void* block = pool::Allocate(size);
    return {block, size, Owner(block, [size](void* freed) { pool::Free(freed, size); })};
  }

  static Buffer Filled(size_t size, int byte) {
    Buffer buffer = Allocate(size);
    std::memset(buffer.data(), byte, size);
    return buffer;
  }

  static Buffer CopyOf(std::string_view bytes) {
    Buffer buffer = Allocate(bytes.size());
    std::ranges::copy(bytes, buffer.data());
    return buffer;
  }

  char* data() const { return data_; }
  size_t size() const { return size_; }
  std::string_view view() const { return {data_, size_}; }
  const Owner& owner() const { return owner_; }
  explicit operator bool() const { return data_ != nullptr; }

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

  Buffer Slice(size_t offset, size_t size) const { return {data_ + offset, size, owner_}; }

 private:
  char* data_ = nullptr;
  size_t size_ = 0;
  Owner owner_;
};

template <class T>
struct PoolAllocator {
  using value_type = T;
  PoolAllocator() = default;
  template <class U>
  explicit PoolAllocator(const PoolAllocator<U>& /*other*/) {}
  T* allocate(size_t count) { return static_cast<T*>(pool::Allocate(count * sizeof(T))); }
  void deallocate(T* block, size_t count) { pool::Free(block, count * sizeof(T)); }
  template <class U>
  void construct(U* /*uninitialised*/) {}
  template <class U, class Value>
  void construct(U* place, Value&& value) {
    ::new (place) U(std::forward<Value>(value));
  }
  bool operator==(const PoolAllocator&) const = default;
};

/// A vector of plain values in pooled memory. Growing it leaves the new elements uninitialised.
template <class T>
using PoolVector = std::vector<T, PoolAllocator<T>>;

template <class T>
T Load(const void* unaligned) {
  T value;
  std::memcpy(&value, unaligned, sizeof(T));
  return value;
}

/// Returns the position after the stored value.
template <class T>
char* Store(char* unaligned, const T& value) {
  std::memcpy(unaligned, &value, sizeof(T));
  return unaligned + sizeof(T);
}

/// How far past their ends CopyPadded reads and writes.
constexpr size_t kCopyOverrunBytes = 32;

/// Copies without a call or a branch on the length for short text; returns the end of the copy.
inline char* CopyPadded(char* out, std::string_view text) {
  if (text.size() <= kCopyOverrunBytes) {
    std::memcpy(out, text.data(), kCopyOverrunBytes);
  } else {
    std::memcpy(out, text.data(), text.size());
  }
  return out + text.size();
}

}  // namespace riffle
