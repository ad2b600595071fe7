#pragma once

#include <memory>
#include <vector>

#include "columns/batch.h"

namespace riffle {

/// A column that grows and changes, and has its own copy of its text.
class ValueArray {
 public:
  explicit ValueArray(ColumnType type) : type_(type) {}

  /// Adds NULLs, up to this many values in all.
  void Grow(int64_t size);
  void Append(const Column& source, Rows rows);
  void Truncate(int64_t size);
  void Set(int64_t index, const Column& source, int64_t row);

  bool IsNull(int64_t index) const { return valid_[index] == 0; }
  std::string_view BytesAt(int64_t index) const {
    if (type_.is_variable()) return texts()[index];
    return {values_.data() + index * type_.width, static_cast<size_t>(type_.width)};
  }

  /// Holds until the next change.
  Column View() const;
  Column Copy() const;

  int64_t size() const { return std::ssize(valid_); }
  int64_t ByteSize() const { return values_.capacity() + valid_.capacity() + chunk_bytes_; }

 private:
  std::string_view* texts() const {
    return reinterpret_cast<std::string_view*>(const_cast<char*>(values_.data()));
  }
  std::string_view Keep(std::string_view text);
  void DropReplacedText();

  ColumnType type_;
  PoolVector<char> values_;
  PoolVector<char> valid_;
  bool may_have_nulls_ = false;

  std::vector<Buffer> chunks_;
  size_t chunk_used_ = 0;
  int64_t chunk_bytes_ = 0;
  int64_t replaced_bytes_ = 0;
};

}  // namespace riffle
