#pragma once

#include <memory>
#include <span>
#include <vector>

#include "columns/batch.h"

namespace riffle {

/// How much some rows are, exactly or as an estimate.
struct Extent {
  int64_t rows = 0;
  int64_t bytes = 0;  ///< In memory.

  Extent& operator+=(const Extent& other) {
    rows += other.rows;
    bytes += other.bytes;
    return *this;
  }
};

/// One rank's share of a table, as splits that threads read independently. The table's order is
/// by rank, then split, then row. A split gives the same rows each time it is read.
class Source {
 public:
  Source(SchemaPtr schema, std::vector<Extent> splits)
      : splits_(std::move(splits)), schema_(std::move(schema)) {}
  virtual ~Source() = default;

  const SchemaPtr& schema() const { return schema_; }
  const std::vector<Extent>& splits() const { return splits_; }

  Extent extent() const {
    Extent total;
    for (const Extent& split : splits_) total += split;
    return total;
  }

  /// Whether the splits' row counts are exact. Otherwise a split of 0 rows may still give some.
  bool has_exact_rows() const { return has_exact_rows_; }

  /// Lists of columns, each of which decides a row's split: with N splits on all ranks together,
  /// owned as an exchange's partitions are, it is ScaleTo(the hash of their EqualityKeys, N). Rows
  /// with a NULL among them may be anywhere. The same on all ranks.
  const std::vector<std::vector<int>>& hashed_by() const { return hashed_by_; }

  /// Streams the given columns of a split. Thread-safe, and never collective.
  virtual void Read(int split, std::span<const int> columns, const BatchSink& sink) const = 0;

  /// Says that a split will not be read again, so that what it holds can go.
  virtual void Release(int /*split*/) {}

 protected:
  std::vector<Extent> splits_;
  bool has_exact_rows_ = false;
  std::vector<std::vector<int>> hashed_by_;

 private:
  SchemaPtr schema_;
};

}  // namespace riffle
