#pragma once

#include <span>
#include <vector>

#include "io/hdf5/write/drafts.h"

namespace riffle::hdf5 {

/// How an array is stored, which is settled once all of its rows have been seen.
struct DatasetForm {
  /// Cells of varying size lie in heaps, and the dataset is one run of references to them.
  bool is_in_heaps() const { return chunk_rows == 0; }

  int array;
  TypePtr element;
  bool is_sequence;
  int64_t cell_bytes;  ///< Of the dataset itself: text is padded to this.
  int64_t chunk_rows = 0;
  int shuffle_width = 1;
};

/// A form for each array but masks that are all false. Without rows, chunks have one.
std::vector<DatasetForm> ChooseForms(std::span<const ColumnArray> arrays, const DraftSummary& all,
                                     int64_t most_chunk_rows);

}  // namespace riffle::hdf5
