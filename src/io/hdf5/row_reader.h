#pragma once

#include <map>
#include <span>

#include "io/hdf5/array_cursor.h"
#include "io/hdf5/global_heap.h"

namespace riffle::hdf5 {

/// Goes through the same rows of several arrays in batches that fit the budget. An array's bytes
/// are fetched only if a value of it is asked for. Not thread-safe.
class RowReader {
 public:
  /// `encoding` is that of text that states none; empty for UTF-8.
  RowReader(std::span<const ArrayPtr> arrays, RowRange rows, const Tuning& tuning,
            std::string encoding);

  /// Moves to the next batch and returns its rows, or 0 at the end.
  int64_t Next();

  /// Keeps what Values returns to some rows of the batch.
  void Select(const Selection& selection) { selection_ = selection; }

  /// The value of `type` that each row of one of the arrays has at `offset`.
  Column Values(const StoredArray& array, int64_t offset, const ElementType& type);

  const std::string& encoding() const { return encoding_; }

 private:
  struct Input {
    bool is_frugal = false;
    std::unique_ptr<ArrayCursor> cursor;
    std::optional<GlobalHeap> heap;
    Buffer window;
  };

  /// The bytes of the batch's rows.
  Buffer Fetch(const StoredArray& array);

  /// Ends the batch early if its values of variable length are large.
  void Shorten();

  std::map<const StoredArray*, Input> inputs_;
  std::string encoding_;
  int64_t batch_bytes_;
  int64_t window_rows_;
  RowRange all_;
  RowRange window_;  // The rows whose bytes are fetched together.
  RowRange batch_;
  Selection selection_;
};

}  // namespace riffle::hdf5
