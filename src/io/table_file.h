#pragma once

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
