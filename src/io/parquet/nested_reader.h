#pragma once

#include <vector>

#include "io/parquet/chunk_reader.h"

namespace parquet::arrow {
struct SchemaField;
}

namespace riffle {

/// Puts the lists, structs and maps of one column together from the chunks of its leaves.
class NestedReader {
 public:
  /// `stored` and `type` must outlive it.
  NestedReader(const parquet::arrow::SchemaField& stored, const arrow::DataType& type,
               std::vector<ChunkReader> leaves);

  /// `rows` must follow those of earlier calls.
  Column Read(RowRange rows, const Selection& selected);

 private:
  /// A leaf's pages, which need not end where rows do.
  struct Cursor {
    /// Passes over so many rows, and calls `visit` with their slots and values in each page.
    template <class Visit>
    void Pass(int64_t rows, const Visit& visit);

    LeafSlots Take(int64_t rows);

    ChunkReader reader;
    LeafSlots page;
    size_t slot = 0;
    int64_t value = 0;
  };

  const parquet::arrow::SchemaField& stored_;
  const arrow::DataType& type_;
  std::vector<Cursor> leaves_;
  int64_t next_row_ = 0;
};

}  // namespace riffle
