#include "io/hdf5/global_heap.h"

#include "base/byte_size.h"
#include "base/error.h"
#include "columns/batch.h"

namespace riffle::hdf5 {
namespace {

/// Of a collection and of an object alike: 8 bytes of other things, then the size.
constexpr size_t kHeaderBytes = 16;
constexpr int64_t kLeastCollectionBytes = 4 * kKiB;
constexpr int64_t kMostKeptBytes = 256 * kKiB;

[[noreturn]] void FailAsDamagedHeap() { Fail("its values of variable length are damaged"); }

}  // namespace

std::string_view GlobalHeap::At(const char* place, int64_t element_bytes) {
  const size_t bytes = CountAt(place) * element_bytes;
  const auto address = Load<uint64_t>(place + 4);
  const auto index = Load<uint32_t>(place + 12);
  if (bytes == 0 || address == 0) return EmptyText();
  if (address != last_address_) {
    last_ = &CollectionAt(address);
    last_address_ = address;
  }
  if (index >= last_->objects.size() || last_->objects[index].size() != bytes) FailAsDamagedHeap();
  return last_->objects[index];
}

const GlobalHeap::Collection& GlobalHeap::CollectionAt(uint64_t address) {
  if (const auto kept = kept_.find(address); kept != kept_.end()) return kept->second;
  if (file_bytes_ == 0) file_bytes_ = file_->Size();
  if (address > file_bytes_ - base_ - kHeaderBytes) FailAsDamagedHeap();
  const auto begin = static_cast<int64_t>(base_ + address);
  const int64_t room = file_bytes_ - begin;
  Collection collection{file_->ReadAt(begin, std::min(room, kLeastCollectionBytes))};
  const auto size = Load<uint64_t>(collection.bytes.data() + 8);
  if (!collection.bytes.view().starts_with("GCOL\1") || size < kHeaderBytes || size > room) {
    FailAsDamagedHeap();
  }
  if (size > collection.bytes.size()) collection.bytes = file_->ReadAt(begin, size);

  std::string_view rest = collection.bytes.view().substr(kHeaderBytes, size - kHeaderBytes);
  while (rest.size() >= kHeaderBytes) {
    const auto index = Load<uint16_t>(rest.data());
    const auto bytes = Load<uint64_t>(rest.data() + 8);
    if (index == 0) break;  // The free space.
    rest.remove_prefix(kHeaderBytes);
    if (bytes > rest.size()) FailAsDamagedHeap();
    if (index >= collection.objects.size()) collection.objects.resize(2 * index);
    collection.objects[index] = rest.substr(0, bytes);
    rest.remove_prefix(std::min(rest.size(), (bytes + 7) / 8 * 8));
  }
  if (kept_bytes_ > kMostKeptBytes) {
    kept_.clear();
    kept_bytes_ = 0;
  }
  kept_bytes_ += static_cast<int64_t>(size);
  return kept_[address] = std::move(collection);
}

}  // namespace riffle::hdf5
