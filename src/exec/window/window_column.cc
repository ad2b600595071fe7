#include "exec/window/window_column.h"

namespace riffle {

Positions OpenPiece::Begins(Start run) const {
  const int64_t first = piece().begin;
  const Start* marks = starts();
  Positions begins(rows.rows);
  int64_t begin = begins[0] = directory.BeginOf(run == kNewGroup ? piece().group : piece().peers);
  for (int64_t i = 1; i < std::ssize(begins); ++i) {
    begins[i] = begin = std::max(begin, (first + i) & -int64_t{marks[i] >= run});
  }
  return begins;
}

Positions OpenPiece::Ends(Start run) const {
  const int64_t first = piece().begin;
  const Start* marks = starts();
  Positions ends(rows.rows);
  int64_t end = directory.EndOf(run == kNewGroup ? piece().group : piece().peers);
  for (int64_t i = std::ssize(ends); i-- > 0;) {
    ends[i] = end;
    end += (first + i - end) & -int64_t{marks[i] >= run};
  }
  return ends;
}

Batch OpenPiece::Read(int other, const std::vector<int>& columns) const {
  return other == index ? rows : store.Read(directory.pieces[other], columns);
}

ResultSlices SlicesOf(Column results) {
  return [all = std::move(results)](int64_t begin, int64_t count, int64_t& /*bytes*/) {
    return all.Slice(begin, count);
  };
}

}  // namespace riffle
