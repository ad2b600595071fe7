#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "base/file.h"

namespace riffle::hdf5 {

/// Reads strings and sequences of variable length from a file's collections of them, without
/// libhdf5. Not thread-safe.
class GlobalHeap {
 public:
  /// A place is a count of elements (4 bytes), a collection's address (8) and an index in it (4).
  static constexpr int64_t kPlaceBytes = 16;

  static int64_t CountAt(const char* place) { return Load<uint32_t>(place); }

  /// Addresses count from `base`.
  GlobalHeap(std::shared_ptr<const File> file, int64_t base)
      : file_(std::move(file)), base_(base) {}

  /// The bytes of a value, which are padded and valid until the next call.
  std::string_view At(const char* place, int64_t element_bytes);

 private:
  struct Collection {
    Buffer bytes;
    std::vector<std::string_view> objects;  // By index.
  };

  const Collection& CollectionAt(uint64_t address);

  std::shared_ptr<const File> file_;
  int64_t base_;
  int64_t file_bytes_ = 0;
  std::unordered_map<uint64_t, Collection> kept_;
  int64_t kept_bytes_ = 0;
  uint64_t last_address_ = 0;
  const Collection* last_ = nullptr;
};

}  // namespace riffle::hdf5
