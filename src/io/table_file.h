#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/tuning.h"
#include "columns/source.h"

namespace riffle {

/// Rows `begin` to `end`, end excluded.
struct RowRange {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
};

/// Some rows of a batch, in order and at least one; or else all.
using Selection = std::optional<Rows>;

/// Consecutive rows whose columns are decoded only when they are asked for.
struct LazyBatch {
  int64_t rows;

  /// At most once for each column. Numbers too may come coded.
  std::function<Column(int column, const Selection&)> take;

  /// All rows of its columns, of which it has `count`.
  Batch TakeAll(int count) const;
};

using LazySink = std::function<void(const LazyBatch&)>;

/// A column from a LazyBatch in a layout that all code knows: numbers are no longer coded.
Column Expanded(const Column& column);

/// What a file states of one column in one section.
struct ColumnBounds {
  Column range;  ///< Two rows, between which lie all values but NaN; or none.
  std::optional<int64_t> nulls;
};

/// One open input file of any format. Its errors need not name it. Thread-safe.
class TableFile {
 public:
  virtual ~TableFile() = default;

  /// A logical schema (column_type.h).
  const SchemaPtr& schema() const { return schema_; }

  /// The parts of the file that are cheap to read on their own, such as row groups.
  const std::vector<Extent>& sections() const { return sections_; }

  /// Streams some rows of a section. Where its row count is an estimate, `rows` is a share of
  /// that estimate; ranges that tile the section still yield each row once.
  virtual void Read(int section, RowRange rows, std::span<const int> columns, const Tuning& tuning,
                    const BatchSink& sink) const = 0;

  /// The same rows, for a reader that may not want them all.
  virtual void ReadLazily(int section, RowRange rows, std::span<const int> columns,
                          const Tuning& tuning, const LazySink& sink) const;

  virtual bool has_exact_rows() const { return false; }
  virtual ColumnBounds BoundsOf(int /*section*/, int /*column*/) const { return {}; }

  /// Ranks cut the file at multiples of this many rows, which can only be decoded together.
  virtual int64_t rows_per_chunk() const { return 1; }

  /// About what a column of a section takes in memory.
  virtual int64_t BytesOf(int section, int column) const;

 protected:
  SchemaPtr schema_;
  std::vector<Extent> sections_;
};

/// The size of batches that cut `rows` of `extent` evenly.
inline int64_t RowsPerBatch(const Extent& extent, int64_t rows, const Tuning& tuning) {
  const int64_t row_bytes = extent.bytes / std::max<int64_t>(extent.rows, 1) + 1;
  const int64_t most = std::clamp<int64_t>(tuning.batch_bytes / row_bytes, 1, tuning.batch_rows);
  return CeilDiv(rows, std::max<int64_t>(1, CeilDiv(rows, most)));
}

}  // namespace riffle
