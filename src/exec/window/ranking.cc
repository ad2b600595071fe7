#include "base/error.h"
#include "exec/window/window_column.h"

namespace riffle {
namespace {

/// The first `rows % parts` parts have one row more.
int64_t PartOf(int64_t row, int64_t rows, int64_t parts) {
  const int64_t small = rows / parts;
  const int64_t in_large_parts = rows % parts * (small + 1);
  return row < in_large_parts ? row / (small + 1) : rows % parts + (row - in_large_parts) / small;
}

class Ranker final : public WindowColumn {
 public:
  Ranker(const AggregateCall& call, Ranking ranking)
      : name_(call.name),
        ranking_(ranking),
        parts_(ranking == Ranking::kNtile ? IntegerOf(*call.args[0]) : 0) {}

  bool uses_peers() const override {
    return ranking_ != Ranking::kRowNumber && ranking_ != Ranking::kNtile;
  }

  ResultSlices Compute(const OpenPiece& open) const override { return SlicesOf(Rank(open)); }

 private:
  Column Rank(const OpenPiece& open) const {
    const int64_t rows = open.rows.rows;
    const int64_t first = open.piece().begin;
    if (ranking_ == Ranking::kDenseRank) {
      return Counts(
          rows, [starts = open.starts(), before = open.piece().earlier_peers](int64_t i) mutable {
            const Start start = i == 0 ? kNothingNew : starts[i];
            before = (before + start) & -int64_t{start != kNewGroup};
            return before;
          });
    }
    const Positions begins = open.Begins(kNewGroup);
    if (ranking_ == Ranking::kRowNumber) {
      return Counts(rows, [&](int64_t i) { return first + i - begins[i]; });
    }
    if (ranking_ == Ranking::kRank) {
      const Positions peers = open.Begins(kNewPeers);
      return Counts(rows, [&](int64_t i) { return peers[i] - begins[i]; });
    }
    const Positions ends = open.Ends(kNewGroup);
    if (ranking_ == Ranking::kNtile) {
      return Counts(rows, [&](int64_t i) {
        return PartOf(first + i - begins[i], ends[i] - begins[i], parts_);
      });
    }
    const bool is_cumulative = ranking_ == Ranking::kCumeDist;
    const Positions peers = is_cumulative ? open.Ends(kNewPeers) : open.Begins(kNewPeers);
    Column shares = Column::Fixed(sizeof(double), rows);
    for (int64_t i = 0; i < rows; ++i) {
      const int64_t whole = std::max<int64_t>(ends[i] - begins[i] - (is_cumulative ? 0 : 1), 1);
      shares.as<double>()[i] = static_cast<double>(peers[i] - begins[i]) / whole;
    }
    return shares;
  }

  /// Counts from 1 what `from_zero` gives for each row in turn.
  template <class FromZero>
  Column Counts(int64_t rows, FromZero from_zero) const {
    Column counts = Column::Fixed(sizeof(int32_t), rows);
    auto* out = counts.as<int32_t>();
    int64_t all_bits = 0;
    for (int64_t i = 0; i < rows; ++i) {
      const int64_t count = from_zero(i) + 1;
      all_bits |= count;
      out[i] = static_cast<int32_t>(count);
    }
    if (all_bits > INT32_MAX) {
      Fail("{} overflows INT; count(*) over a ROWS frame counts rows as BIGINT", name_);
    }
    return counts;
  }

  std::string name_;
  Ranking ranking_;
  int64_t parts_;
};

}  // namespace

std::unique_ptr<WindowColumn> RankingColumn(const WindowCall& call, Ranking ranking) {
  return std::make_unique<Ranker>(call.call, ranking);
}

}  // namespace riffle
