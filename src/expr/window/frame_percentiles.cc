#include "expr/window/frame_percentiles.h"

#include <bit>

#include <arrow/type.h>

#include "columns/nested_values.h"
#include "columns/take.h"
#include "expr/aggregate/percentiles.h"
#include "expr/evaluate.h"
#include "expr/types.h"
#include "kernels/sort_rows.h"

namespace riffle {
namespace {

/// A run of values, as a Fenwick tree that counts them by their place in sorted order.
class SortedRun {
 public:
  SortedRun(const Column& values, const TypePtr& type)
      : places_(values.size), counts_(std::bit_ceil<size_t>(values.size + 1), 0) {
    if (values.size > 0) order_ = SortRows({KeyColumn(values, type)});
    for (uint32_t place = 0; place < order_.size(); ++place) places_[order_[place]] = place;
  }

  void MoveTo(uint32_t begin, uint32_t end) {
    while (end_ < end) Count(end_++, 1);
    while (begin_ > begin) Count(--begin_, 1);
    while (begin_ < begin) Count(begin_++, -1);
    while (end_ > end) Count(--end_, -1);
  }

  /// Which value has this rank, from 1, in the run.
  uint32_t Find(int64_t rank) const {
    size_t before = 0;
    for (size_t step = counts_.size() / 2; step > 0; step /= 2) {
      const int32_t count = counts_[before + step];
      before += count < rank ? step : 0;
      rank -= count < rank ? count : 0;
    }
    return order_[before];
  }

 private:
  void Count(uint32_t value, int32_t change) {
    for (size_t i = places_[value] + 1; i < counts_.size(); i += i & -i) counts_[i] += change;
  }

  PoolVector<uint32_t> order_;
  PoolVector<uint32_t> places_;
  PoolVector<int32_t> counts_;
  uint32_t begin_ = 0;
  uint32_t end_ = 0;
};

Column ColumnOf(const PoolVector<int64_t>& numbers) {
  Column column = Column::Fixed(sizeof(int64_t), std::ssize(numbers));
  std::ranges::copy(numbers, column.as<int64_t>());
  return column;
}

}  // namespace

bool FramePercentiles::Suits(const AggregateCall& call) {
  return IsPercentile(call) && !WeightOf(call) && call.within_group.empty();
}

FramePercentiles::FramePercentiles(const AggregateCall& call)
    : value_type_(call.args[0]->type),
      fractions_(IsArray(call.args[1]->type)
                     ? SplitLists(call.args[1]->value, *arrow::float64()).elements
                     : call.args[1]->value),
      of_ranked_(std::array{OfRankedValues(
          call, ColumnRef(0, value_type_),
          {BigintLiteral(1), ColumnRef(1, arrow::int64()), ColumnRef(2, arrow::int64())})}) {}

Column FramePercentiles::Results(const Batch& states, Rows begins, Rows ends) const {
  constexpr size_t kValuesAtOnce = 4096;
  const Lists values = SplitLists(states.columns[0], *value_type_);
  SortedRun run(values.elements, value_type_);
  std::vector<Column> results;
  for (size_t next = 0; next < begins.size();) {
    PoolVector<uint32_t> found;
    PoolVector<uint32_t> frames;
    PoolVector<int64_t> ranks;
    PoolVector<int64_t> counts;
    uint32_t frame = 0;
    for (; next < begins.size() && found.size() < kValuesAtOnce; ++next, ++frame) {
      const int64_t count = values.offsets[ends[next]] - values.offsets[begins[next]];
      if (count == 0) continue;
      run.MoveTo(values.offsets[begins[next]], values.offsets[ends[next]]);
      for (const double fraction : std::span(fractions_.as<double>(), fractions_.size)) {
        const int64_t lower = static_cast<int64_t>((count - 1) * fraction) + 1;
        for (int64_t rank = lower; rank <= std::min(lower + 1, count); ++rank) {
          found.push_back(run.Find(rank));
          frames.push_back(frame);
          ranks.push_back(rank);
          counts.push_back(count);
        }
      }
    }
    Accumulators ranked(of_ranked_, frame);
    const Batch rows{std::ssize(found),
                     {Take(values.elements, found), ColumnOf(ranks), ColumnOf(counts)}};
    if (rows.rows > 0) ranked.Update(Evaluate(of_ranked_.inputs(), rows), frames);
    results.push_back(of_ranked_.Results(ranked.States()).columns[0]);
  }
  return Concatenate(results);
}

}  // namespace riffle
