#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/hdf5/write/column_arrays.h"
#include "io/output_format.h"
#include "io/table_file.h"

// A draft holds a run of rows as plain cells, so that any range of any array is cheap to read:
//
//   draft = blocks, their places, their count
//   block = the cells of each array (the ends of variable ones first), then where each begins

namespace riffle::hdf5 {

/// What the form of a dataset depends on.
struct ArraySummary {
  void Add(const ArraySummary& other);

  int64_t bytes = 0;
  int64_t longest_bytes = 0;   ///< Of variable cells.
  bool has_true = false;       ///< Of a mask.
  bool has_zero_byte = false;  ///< Of text.
};

struct DraftSummary {
  static void Fields(auto& self, auto visit) { visit(self.rows, self.arrays); }

  int64_t rows = 0;
  std::vector<ArraySummary> arrays;
};

/// Its summary is an archived DraftSummary. `arrays` must outlive it.
std::unique_ptr<SegmentEncoder> DraftWriter(SchemaPtr schema, std::span<const ColumnArray> arrays,
                                            OutputStream& out);

struct DraftFile {
  static void Fields(auto& self, auto visit) { visit(self.path, self.rows); }

  std::string path;
  int64_t rows = 0;
};

/// Reads consecutive drafts as one table. Thread-safe.
class DraftReader {
 public:
  /// Only `rows` can be read, and only `most_open` files are kept open.
  DraftReader(std::span<const DraftFile> drafts, std::span<const ColumnArray> arrays, RowRange rows,
              int most_open);

  /// Cuts `rows` where blocks end.
  std::vector<RowRange> Pieces(RowRange rows) const;

  /// Copies the cells of an array of fixed width to `out`, and returns their end.
  char* ReadFixed(int array, RowRange rows, char* out) const;

  /// The cells of a variable array, for one of the Pieces.
  Cells ReadVariable(int array, RowRange piece) const;

 private:
  struct Block {
    int draft;
    RowRange rows;
    int64_t index_offset;
  };

  /// Where a block has an array's cells.
  struct Place {
    std::shared_ptr<const File> file;
    RowRange rows;
    int64_t offset;
    int64_t bytes;
  };

  std::vector<Block>::const_iterator BlockOf(int64_t row) const;
  Place PlaceOf(int array, int64_t row) const;

  std::span<const DraftFile> drafts_;
  std::span<const ColumnArray> arrays_;
  std::vector<std::shared_ptr<const File>> open_;  // For each draft; null unless it is kept open.
  std::vector<Block> blocks_;
};

}  // namespace riffle::hdf5
