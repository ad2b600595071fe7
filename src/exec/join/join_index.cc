#include "exec/join/join_index.h"

namespace riffle {
namespace {

/// A side has the low end in the inequality that is named after it, and the high in the other.
const Expr& EndOf(const RangeTerms& range, Side inequality, Side side) {
  const RangeTerms::Inequality& ends = *range.by_low_side[inequality];
  return inequality == side ? *ends.low : *ends.high;
}

uint64_t OpenWord(Side inequality, Side side) { return inequality == side ? 0 : UINT64_MAX; }

}  // namespace

JoinIndex::JoinIndex(const PreparedJoin& join, Side side, const Batch& rows,
                     HashIndex::Method method, const Shares& shares)
    : join_(join), side_(side) {
  EqualityKeys keys = join.KeysOf(side, rows);
  table_.emplace(keys, method, shares);
  if (!join.range || table_->is_unique()) return;

  BySide<PoolVector<uint64_t>> words;
  for (const Side inequality : kSides) {
    if (!join.range->by_low_side[inequality]) {
      words[inequality].assign(rows.rows, OpenWord(inequality, side));
      continue;
    }
    const Expr& end = EndOf(*join.range, inequality, side);
    const IntervalEnds ends = IntervalEnds::Of(end, rows);
    ends.ExcludeNulls(keys.usable);
    words[inequality] =
        words_[inequality].emplace(end.type, ends.values).Of(ends, OpenWord(inequality, side));
  }
  if (keys.usable) table_.emplace(keys, method, shares);
  intervals_.emplace(table_->Find(keys), words[side], words[Other(side)]);
}

JoinIndex::Candidates JoinIndex::Find(const Batch& probe) const {
  const Side side = Other(side_);
  Candidates found{table_->Find(join_.KeysOf(side, probe))};
  if (!intervals_) return found;

  Buffer usable;
  BySide<PoolVector<uint64_t>> words;
  for (const Side inequality : kSides) {
    const uint64_t open_word = OpenWord(inequality, side);
    if (!words_[inequality]) {
      words[inequality].assign(probe.rows, open_word);
      continue;
    }
    const IntervalEnds ends = IntervalEnds::Of(EndOf(*join_.range, inequality, side), probe);
    ends.ExcludeNulls(usable);
    words[inequality] = words_[inequality]->Of(ends, open_word);
    if (!join_.range->by_low_side[inequality]->is_strict) continue;
    // The end moves one step inwards, if there is room.
    for (size_t row = 0; uint64_t& word : words[inequality]) {
      found.matches[row++].count *= word != ~open_word;
      word += open_word | 1;
    }
  }
  for (int64_t row = 0; usable && row < probe.rows; ++row) {
    found.matches[row].count *= usable.as<uint8_t>()[row];
  }
  if (words_[side]) intervals_->DropThoseBelow(words[side], found.matches);
  found.highs = std::move(words[side_]);
  return found;
}

int64_t JoinIndex::ByteSize() const {
  return table_->ByteSize() + (intervals_ ? intervals_->ByteSize() : 0);
}

}  // namespace riffle
