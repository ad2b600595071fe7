#pragma once

#include "io/table_file.h"

namespace riffle {

/// Makes any part of a synthetic table. Its rows come in numbered units, such as the lines of one
/// order; mostly a unit is a row.
struct TableMaker {
  SchemaPtr schema;
  int64_t units;
  Extent unit;  ///< On average.
  bool has_exact_rows;
  std::function<Batch(RowRange units, std::span<const int> columns)> make;
};

}  // namespace riffle
