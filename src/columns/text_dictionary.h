#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "columns/batch.h"

namespace riffle {

/// Numbers distinct strings in order of arrival, keeping a copy of each. Not thread-safe.
class TextDictionary {
 public:
  uint32_t Add(std::string_view text);

  /// The codes of all values of a text column.
  PoolVector<uint32_t> AddAll(const Column& texts);

  /// Makes room for this many entries in all.
  void Reserve(int64_t entries);

  int64_t size() const { return std::ssize(entries_); }
  int64_t text_bytes() const { return text_bytes_; }
  std::span<const std::string_view> entries() const { return entries_; }

  /// The entries so far, as a coded column refers to them.
  std::shared_ptr<const Column> ToColumn() const;

 private:
  struct Slot {
    uint32_t hash;
    uint32_t code_plus_one;  // 0 marks an empty slot.
  };

  uint32_t Add(std::string_view text, uint32_t hash);
  std::string_view Keep(std::string_view text);

  PoolVector<Slot> slots_;
  PoolVector<std::string_view> entries_;
  std::vector<Buffer> chunks_;
  size_t chunk_used_ = 0;
  int64_t text_bytes_ = 0;
};

}  // namespace riffle
