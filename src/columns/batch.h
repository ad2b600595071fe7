#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "columns/column_type.h"

namespace riffle {

/// Row numbers within a batch.
using Rows = std::span<const uint32_t>;

/// The values of one column, in one of three layouts. Immutable once built, and cheap to copy.
///   fixed: `values` holds `width` bytes a row
///   text:  `values` holds string_views into padded memory that `text_owner` keeps
///   coded: `values` holds uint32 positions in `dictionary`, which is text without NULLs
/// The value of a NULL row means nothing, but is safe to read.
struct Column {
  enum Layout { kFixed, kText, kCoded };

  static Column Fixed(int width, int64_t size);
  static Column Text(int64_t size, Owner text_owner);
  static Column Coded(int64_t size, std::shared_ptr<const Column> dictionary);
  static Column AllNull(ColumnType type, int64_t size);

  /// Text whose value i is `bytes` from ends[i - 1] to ends[i].
  static Column TextFromEnds(const Buffer& bytes, std::span<const size_t> ends);

  template <class T>
  T* as() const {
    return values.as<T>();
  }
  std::string_view* texts() const { return as<std::string_view>(); }
  uint32_t* codes() const { return as<uint32_t>(); }
  uint8_t* valid() const { return validity.as<uint8_t>(); }

  bool IsNull(int64_t row) const { return validity && valid()[row] == 0; }

  /// The value's bytes, in any layout.
  std::string_view BytesAt(int64_t row) const {
    if (layout == kText) return texts()[row];
    if (layout == kCoded) return dictionary->texts()[codes()[row]];
    return {values.data() + row * width, static_cast<size_t>(width)};
  }

  Column Slice(int64_t offset, int64_t count) const;

  /// The memory that the values take; coded ones count as codes.
  int64_t ByteSize() const;

  /// The summed length of the values of a text column.
  int64_t TextBytes() const;

  Layout layout = kFixed;
  int width = 0;
  int64_t size = 0;
  Buffer values;
  Buffer validity;  ///< A byte a row, 0 for NULL and 1 otherwise; absent if no row is NULL.
  Owner text_owner;
  std::shared_ptr<const Column> dictionary;
};

/// An empty string that may be read past its end, as text in a column must be.
std::string_view EmptyText();

/// Some rows of a table. The schema travels separately.
struct Batch {
  int64_t rows = 0;
  std::vector<Column> columns;

  static Batch Empty(std::span<const ColumnType> types);

  Batch Slice(int64_t offset, int64_t count) const;
  Batch Select(std::span<const int> indices) const;
  int64_t ByteSize() const;
};

/// Receives the batches of a stream, in order. None is empty.
using BatchSink = std::function<void(Batch)>;

/// 0, 1, ... count - 1.
std::vector<int> FirstIndices(int count);
PoolVector<uint32_t> FirstRows(size_t count);

}  // namespace riffle
