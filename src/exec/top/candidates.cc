#include "exec/top/candidates.h"

#include "columns/take.h"
#include "kernels/sort_rows.h"

namespace riffle {

void Candidates::Add(const Batch& batch) {
  const Batch rows = Best(bar_ ? Take(batch, RowsBeforeBar(batch)) : batch);
  if (rows.rows == 0) return;
  held_rows_ += rows.rows;
  held_bytes_ += held_.emplace_back(Compacted(rows)).ByteSize();
  if (held_rows_ >= (bar_ ? 2 : 1) * wanted_ || held_bytes_ > most_bytes_) Prune();
  if (held_bytes_ > most_bytes_ / 2) Flush();
}

void Candidates::Flush() {
  if (!held_.empty()) sink_(Best(Concatenate(held_)));
  held_.clear();
  held_rows_ = held_bytes_ = 0;
}

/// Sorts only if it has to choose.
Batch Candidates::Best(const Batch& batch) const {
  if (batch.rows < wanted_) return batch;
  return Take(batch, Rows(SortRows(KeysIn(batch))).first(wanted_));
}

void Candidates::Prune() {
  held_ = {Compacted(Best(Concatenate(held_)))};
  held_rows_ = held_[0].rows;
  held_bytes_ = held_[0].ByteSize();
  if (held_rows_ < wanted_) return;
  const Keys last = KeysIn(Compacted(held_[0].Slice(held_rows_ - 1, 1)));
  last[0].LoadWords(0, nullptr, 1, &bar_word_, NullWord());
  bar_.emplace(last, std::vector<uint64_t>{0});
}

/// The first word of the first key rules out most rows.
PoolVector<uint32_t> Candidates::RowsBeforeBar(const Batch& batch) const {
  Keys keys = KeysIn(batch);
  PoolVector<uint64_t> words(batch.rows);
  keys[0].LoadWords(0, nullptr, batch.rows, words.data(), NullWord());
  PoolVector<uint32_t> rows(batch.rows);
  size_t count = 0;
  for (uint32_t row = 0; row < words.size(); count += words[row++] <= bar_word_) {
    rows[count] = row;
  }
  rows.resize(count);
  if (rows.empty()) return rows;

  for (KeyColumn& key : keys) key.values = Take(key.values, rows);
  const PoolVector<uint32_t> is_after = bar_->Classify(keys, 1);
  count = 0;
  for (size_t i = 0; i < rows.size(); count += is_after[i++] == 0) rows[count] = rows[i];
  rows.resize(count);
  return rows;
}

}  // namespace riffle
