#include "exec/join/interval_ends.h"

#include <arrow/type.h>

#include "base/error.h"
#include "columns/take.h"
#include "expr/evaluate.h"
#include "kernels/sort_rows.h"

namespace riffle {
namespace {

/// Halves the rows until those that fail are alone.
void EvaluateApart(const Expr& end, const Batch& batch, uint32_t begin, uint32_t count,
                   std::vector<Column>& pieces, std::vector<uint32_t>& failed) {
  try {
    pieces.push_back(Evaluate(end, batch.Slice(begin, count)));
  } catch (const Error&) {
    if (count > 1) {
      EvaluateApart(end, batch, begin, count / 2, pieces, failed);
      return EvaluateApart(end, batch, begin + count / 2, count - count / 2, pieces, failed);
    }
    pieces.push_back(Column::AllNull(TypeOf(*end.type), 1));
    failed.push_back(begin);
  }
}

}  // namespace

IntervalEnds IntervalEnds::Of(const Expr& end, const Batch& batch) {
  if (batch.rows == 0) return {Column::AllNull(TypeOf(*end.type), 0)};
  IntervalEnds ends;
  std::vector<Column> pieces;
  EvaluateApart(end, batch, 0, batch.rows, pieces, ends.open_rows);
  ends.values = Concatenate(pieces);
  return ends;
}

void IntervalEnds::ExcludeNulls(Buffer& usable) const {
  if (!values.validity) return;
  const Buffer own = Buffer::CopyOf(values.validity.view());
  for (const uint32_t row : open_rows) own.data()[row] = 1;
  if (usable) std::ranges::transform(own.view(), usable.view(), own.data(), std::bit_and());
  usable = own;
}

EndWords::EndWords(TypePtr type, const Column& known) : type_(std::move(type)) {
  const KeyColumn key(known, type_);
  if (key.is_one_word()) return;
  // Each value is two splitters, which a value that equals it falls between.
  PoolVector<uint32_t> rows;
  std::vector<uint64_t> positions;
  for (const uint32_t row : SortRows({key})) {
    if (known.IsNull(row)) continue;
    if (!rows.empty() && key.values.BytesAt(row) == key.values.BytesAt(rows.back())) continue;
    rows.insert(rows.end(), 2, row);
    positions.insert(positions.end(), {0, UINT64_MAX});
  }
  Column splitters = Take(known, rows);
  splitters.validity = {};
  ranks_.emplace(Keys{KeyColumn(splitters, type_)}, std::move(positions));
}

PoolVector<uint64_t> EndWords::Of(const IntervalEnds& ends, uint64_t open_word) const {
  const KeyColumn key(ends.values, type_);
  PoolVector<uint64_t> words(ends.values.size);
  if (ranks_) {
    std::ranges::copy(ranks_->Classify({key}, 0), words.begin());
  } else {
    key.LoadWords(0, nullptr, words.size(), words.data());
  }
  for (const uint32_t row : ends.open_rows) words[row] = open_word;
  return words;
}

}  // namespace riffle
