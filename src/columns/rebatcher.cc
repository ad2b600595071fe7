#include "columns/rebatcher.h"

#include "columns/take.h"

namespace riffle {
namespace {

/// The batch's size, with a share of what its coded text would take if it had to be spelt out.
int64_t Weight(const Batch& batch) {
  constexpr int64_t kMostEntriesMeasured = 256;
  int64_t bytes = batch.ByteSize();
  for (const Column& column : batch.columns) {
    if (column.layout != Column::kCoded) continue;
    const Column entries =
        column.dictionary->Slice(0, std::min(column.dictionary->size, kMostEntriesMeasured));
    bytes += column.size * entries.TextBytes() / entries.size / 2;
  }
  return bytes;
}

}  // namespace

void Rebatcher::Add(Batch batch) {
  const int64_t bytes = Weight(batch);
  if (batch.rows > most_rows_ || (bytes > 2 * most_bytes_ && batch.rows > 1)) {
    const int64_t pieces =
        std::min(batch.rows, std::max(CeilDiv(batch.rows, most_rows_), bytes / most_bytes_));
    for (int64_t i = 0; i < pieces; ++i) {
      const int64_t begin = ShareBegin(batch.rows, pieces, i);
      Add(batch.Slice(begin, ShareBegin(batch.rows, pieces, i + 1) - begin));
    }
    return;
  }
  const bool is_small = batch.rows < most_rows_ / 8 && bytes < most_bytes_ / 8;
  if (!is_small) Flush();
  held_rows_ += batch.rows;
  held_bytes_ += bytes;
  // A few rows that are held for long must not keep whole pages alive.
  held_.push_back(is_small ? Compacted(batch) : std::move(batch));
  if (!is_small || held_rows_ >= most_rows_ / 2 || held_bytes_ >= most_bytes_ / 2) Flush();
}

void Rebatcher::Flush() {
  if (held_.empty()) return;
  Batch joined = Concatenate(held_);
  held_.clear();
  held_rows_ = held_bytes_ = 0;
  out_(std::move(joined));
}

}  // namespace riffle
