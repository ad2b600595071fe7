#include "base/memory_pool.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <new>
#include <vector>

#include <arrow/memory_pool.h>
#include <sys/mman.h>

#include "base/byte_size.h"

namespace riffle::pool {
namespace {

constexpr size_t kAlignment = 64;
constexpr size_t kHugePageBytes = 2 * kMiB;
#ifdef RIFFLE_SANITIZED
constexpr size_t kSmallestPooledBytes = SIZE_MAX;  // Sanitizers only see through malloc.
#else
constexpr size_t kSmallestPooledBytes = 32 * kKiB;
#endif

size_t RoundUp(size_t value, size_t step) { return CeilDiv(value, step) * step; }

/// Four sizes per power of two, so that similar requests share blocks.
size_t SizeClass(size_t bytes) { return RoundUp(bytes, std::bit_floor(bytes) / 4); }

void* Map(size_t bytes) {
  const size_t slack = bytes >= kHugePageBytes ? kHugePageBytes : 0;
  void* mapped =
      mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  if (slack == 0) return mapped;
  const size_t head = -reinterpret_cast<uintptr_t>(mapped) % kHugePageBytes;
  char* block = static_cast<char*>(mapped) + head;
  if (head > 0) munmap(mapped, head);
  munmap(block + bytes, slack - head);
  madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

class Recycler {
 public:
  void* Take(size_t bytes) {
    {
      const std::lock_guard lock(mutex_);
      used_bytes_ += bytes;
      peak_bytes_ = std::max(peak_bytes_, used_bytes_);
      const auto newest = std::find_if(idle_.rbegin(), idle_.rend(),
                                       [&](const Block& block) { return block.bytes == bytes; });
      if (newest != idle_.rend()) {
        void* address = newest->address;
        idle_.erase(std::next(newest).base());
        idle_bytes_ -= bytes;
        return address;
      }
    }
    return Map(bytes);
  }

  void Give(void* address, size_t bytes) {
    std::vector<Block> evicted;
    {
      const std::lock_guard lock(mutex_);
      used_bytes_ -= bytes;
      idle_bytes_ += bytes;
      idle_.push_back({address, bytes});
      for (; idle_bytes_ > most_idle_bytes_; idle_.pop_front()) {
        evicted.push_back(idle_.front());
        idle_bytes_ -= idle_.front().bytes;
      }
    }
    for (const Block& block : evicted) munmap(block.address, block.bytes);
  }

  void SetMostIdleBytes(int64_t bytes) {
    const std::lock_guard lock(mutex_);
    most_idle_bytes_ = bytes;
  }

  void ReleaseIdle() {
    const std::lock_guard lock(mutex_);
    for (const Block& block : std::exchange(idle_, {})) munmap(block.address, block.bytes);
    idle_bytes_ = 0;
  }

  int64_t TakePeakBytes() {
    const std::lock_guard lock(mutex_);
    return std::exchange(peak_bytes_, used_bytes_);
  }

 private:
  struct Block {
    void* address;
    size_t bytes;
  };

  std::mutex mutex_;
  std::deque<Block> idle_;  // Oldest first.
  int64_t idle_bytes_ = 0;
  int64_t most_idle_bytes_ = 32 * kMiB;
  int64_t used_bytes_ = 0;
  int64_t peak_bytes_ = 0;
};

Recycler& TheRecycler() {
  static auto* recycler = new Recycler;  // Never destroyed: static objects may hold blocks.
  return *recycler;
}

class ArrowPool final : public arrow::MemoryPool {
 public:
  arrow::Status Allocate(int64_t size, int64_t /*alignment*/, uint8_t** out) override {
    try {
      *out = static_cast<uint8_t*>(pool::Allocate(size));
      return arrow::Status::OK();
    } catch (const std::bad_alloc&) {
      return arrow::Status::OutOfMemory("could not allocate ", FormatByteSize(size));
    }
  }

  arrow::Status Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                           uint8_t** block) override {
    uint8_t* old = *block;
    ARROW_RETURN_NOT_OK(Allocate(new_size, alignment, block));
    std::memcpy(*block, old, std::min(old_size, new_size));
    pool::Free(old, old_size);
    return arrow::Status::OK();
  }

  void Free(uint8_t* block, int64_t size, int64_t /*alignment*/) override {
    pool::Free(block, size);
  }

  // Arrow's share is not counted apart from riffle's.
  int64_t bytes_allocated() const override { return 0; }
  int64_t total_bytes_allocated() const override { return 0; }
  int64_t num_allocations() const override { return 0; }
  std::string backend_name() const override { return "riffle"; }
};

}  // namespace

void* Allocate(size_t bytes) {
  if (bytes > size_t{1} << 48) throw std::bad_alloc();
  if (bytes >= kSmallestPooledBytes) return TheRecycler().Take(SizeClass(bytes + kPaddingBytes));
  // The C library's aligned allocation bypasses its per-thread cache, and is many times slower.
  auto* raw = static_cast<uint8_t*>(operator new(bytes + kPaddingBytes + kAlignment));
  uint8_t* block = raw + kAlignment - reinterpret_cast<uintptr_t>(raw) % kAlignment;
  block[-1] = block - raw;
  return block;
}

void Free(void* block, size_t bytes) {
  if (bytes >= kSmallestPooledBytes) {
    TheRecycler().Give(block, SizeClass(bytes + kPaddingBytes));
  } else {
    auto* aligned = static_cast<uint8_t*>(block);
    operator delete(aligned - aligned[-1]);
  }
}

void SetMostIdleBytes(int64_t bytes) { TheRecycler().SetMostIdleBytes(bytes); }

void ReleaseIdle() { TheRecycler().ReleaseIdle(); }

int64_t TakePeakBytes() { return TheRecycler().TakePeakBytes(); }

arrow::MemoryPool* ForArrow() {
  static auto* arrow_pool = new ArrowPool;
  return arrow_pool;
}

}  // namespace riffle::pool
