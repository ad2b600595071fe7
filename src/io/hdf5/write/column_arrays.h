#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "columns/batch.h"

// How columns map to the arrays of a file that riffle writes. docs/hdf5.md has the layout.

namespace riffle::hdf5 {

constexpr int kLayoutVersion = 1;
constexpr const char* kVersionAttribute = "riffle_format";

/// The attribute that names a column's mask of NULL rows, or of NULL elements `depth` lists down.
std::string MaskAttribute(int depth);

/// A column's name with %-escapes for what the name of a link cannot hold.
std::string EscapedName(const std::string& name);

/// The values of a column, or one of its masks: a grid of cells for each row.
struct ColumnArray {
  bool is_mask() const { return mask_depth >= 0; }
  bool is_text() const;
  bool is_variable() const { return is_sequence || is_text(); }
  int64_t cells_per_row() const;

  int column;
  int mask_depth = -1;
  std::vector<int64_t> grid;  ///< The sizes of the fixed-size lists, outermost first.
  TypePtr element;            ///< A boolean, a number, fixed-size binary or a string.
  bool is_sequence = false;   ///< A cell has any number of elements.
};

/// For each column its masks, outermost first, and then its values. Refuses by name a column that
/// HDF5 cannot hold.
std::vector<ColumnArray> ColumnArraysOf(const arrow::Schema& schema);

/// Whether a decimal is stored as a double, from which it can be restored, rather than as text.
bool FitsDouble(const arrow::DataType& decimal);

/// The cells of some rows of an array, back to back.
struct Cells {
  Buffer bytes;               ///< None for a mask that is all false.
  PoolVector<uint32_t> ends;  ///< Of variable cells: 0, and then where each ends.
};

/// Passes the cells of each of the column's arrays to `sink`, in their order.
void Flatten(const Column& column, const TypePtr& type,
             const std::function<void(const Cells&)>& sink);

}  // namespace riffle::hdf5
