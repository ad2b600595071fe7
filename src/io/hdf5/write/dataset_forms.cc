#include "io/hdf5/write/dataset_forms.h"

#include <bit>

#include <arrow/type.h>

#include "base/error.h"
#include "io/hdf5/write/file_structures.h"

namespace riffle::hdf5 {
namespace {

constexpr int64_t kChunkBytes = 512 * kKiB;  // Two fit the cache that libhdf5 has by default.
constexpr int64_t kWidestShuffledText = 16;  // Codes and names, whose letters keep their places.

/// Only padded text can be compressed, but one long value must not inflate all others.
bool IsWorthPadding(const ArraySummary& text, int64_t cells) {
  const int64_t mean_bytes = text.bytes / std::max<int64_t>(cells, 1);
  return !text.has_zero_byte && text.longest_bytes <= std::min(4 * mean_bytes + 128, 64 * kKiB);
}

}  // namespace

std::vector<DatasetForm> ChooseForms(std::span<const ColumnArray> arrays, const DraftSummary& all,
                                     int64_t most_chunk_rows) {
  std::vector<DatasetForm> forms;
  for (int index = 0; index < std::ssize(arrays); ++index) {
    const ColumnArray& array = arrays[index];
    const ArraySummary& summary = all.arrays[index];
    if (array.is_mask() && !summary.has_true) continue;
    DatasetForm form{index, array.element, array.is_sequence, kHeapReferenceBytes};
    if (!array.is_variable()) {
      form.cell_bytes = TypeOf(*array.element).width;
    } else if (array.is_text() && IsWorthPadding(summary, all.rows * array.cells_per_row())) {
      form.cell_bytes = std::max<int64_t>(summary.longest_bytes, 1);
    } else {
      // Readers would end a string at a zero byte.
      if (summary.has_zero_byte) form = {index, arrow::uint8(), true, kHeapReferenceBytes};
      forms.push_back(form);
      continue;
    }
    const int64_t row_bytes = form.cell_bytes * array.cells_per_row();
    if (row_bytes > kGiB) Fail("a row of an HDF5 dataset would be larger than 1GB");
    const uint64_t rows_that_fit = std::clamp<int64_t>(kChunkBytes / row_bytes, 1, most_chunk_rows);
    form.chunk_rows = std::clamp<int64_t>(all.rows, 1, std::bit_floor(rows_that_fit));
    if (form.cell_bytes <= kWidestShuffledText) form.shuffle_width = form.cell_bytes;
    forms.push_back(form);
  }
  return forms;
}

}  // namespace riffle::hdf5
