#include "exec/join/interval_router.h"

#include <numeric>

#include <arrow/type.h>
#include <fmt/format.h>

#include "base/bytes.h"
#include "base/hash.h"
#include "columns/take.h"
#include "exec/join/interval_ends.h"
#include "expr/call.h"
#include "expr/types.h"
#include "kernels/sort_rows.h"
#include "shuffle/sample.h"
#include "store/block.h"

namespace riffle {
namespace {

constexpr int64_t kSamplesPerPartition = 48;
constexpr int64_t kLeastSamples = 16 * kKiB;
constexpr double kMostCopiesPerRow = 3;

/// The one type of all four ends; null if casting to one would upset their order.
TypePtr DomainOf(const PreparedJoin& join) {
  if (!join.range || !join.range->by_low_side[kLeft] || !join.range->by_low_side[kRight]) {
    return nullptr;
  }
  const TypePtr& a = join.range->by_low_side[kLeft]->low->type;
  const TypePtr& b = join.range->by_low_side[kRight]->low->type;
  if (a->Equals(b)) return a;
  return (IsNumber(a) && IsNumber(b)) || (IsMoment(a) && IsMoment(b)) ? WiderType(a, b) : nullptr;
}

ExprPtr LowOf(const PreparedJoin& join, Side side) {
  return CastTo(join.range->by_low_side[side]->low, DomainOf(join));
}

ExprPtr HighOf(const PreparedJoin& join, Side side) {
  return CastTo(join.range->by_low_side[Other(side)]->high, DomainOf(join));
}

Column AsColumn(std::span<const uint64_t> words) {
  Column column = Column::Fixed(sizeof(uint64_t), words.size());
  std::ranges::copy(words, column.as<uint64_t>());
  return column;
}

/// The splitters are a batch of the keys' hashes and low ends.
class ByIntervals final : public JoinRouter {
 public:
  ByIntervals(const PreparedJoin& join, uint32_t partitions, const Batch& splitters)
      : join_(join),
        partitions_(partitions),
        lows_{LowOf(join, kLeft), LowOf(join, kRight)},
        highs_{HighOf(join, kLeft), HighOf(join, kRight)},
        words_(DomainOf(join), splitters.columns[1]),
        splitter_words_(words_.Of({splitters.columns[1]}, 0)),
        splitter_hashes_(splitters.columns[0].as<uint64_t>(),
                         splitters.columns[0].as<uint64_t>() + splitters.rows),
        classifier_(Order(splitter_hashes_, splitter_words_),
                    std::vector<uint64_t>(splitters.rows, 0)) {}

  /// The first and the last partition of each row; none if the first is greater.
  BySide<PoolVector<uint32_t>> Reach(Side side, const Batch& batch, uint64_t position) const {
    const EqualityKeys keys = join_.KeysOf(side, batch);
    const PoolVector<uint64_t> hashes = keys.Hashes();
    Buffer usable = keys.Validity();
    const auto place = [&](const Expr& end, uint64_t open_word) {
      const IntervalEnds ends = IntervalEnds::Of(end, batch);
      ends.ExcludeNulls(usable);
      return classifier_.Classify(Order(hashes, words_.Of(ends, open_word)), 0);
    };
    PoolVector<uint32_t> firsts = place(*lows_[side], 0);
    PoolVector<uint32_t> lasts = IsPoint(side) ? firsts : place(*highs_[side], UINT64_MAX);
    for (int64_t row = 0; row < batch.rows; ++row) {
      // An interval that ends before it begins still matches those that cover both its ends.
      lasts[row] = std::max(firsts[row], lasts[row]);
      if (!usable || usable.data()[row] != 0) continue;
      lasts[row] = ScaleTo(Mix(position + row), partitions_);
      firsts[row] = lasts[row] + (join_.rules.unmatched[side] ? 0 : 1);
    }
    return {std::move(firsts), std::move(lasts)};
  }

  Grouping Route(Side side, const Batch& batch, uint64_t position) override {
    const auto [firsts, lasts] = Reach(side, batch, position);
    PoolVector<uint32_t> rows;
    PoolVector<uint32_t> targets;
    rows.reserve(batch.rows);
    targets.reserve(batch.rows);
    for (uint32_t row = 0; row < batch.rows; ++row) {
      for (uint32_t target = firsts[row]; target <= lasts[row]; ++target) {
        rows.push_back(row);
        targets.push_back(target);
      }
    }
    Grouping grouping = Grouping::Of(targets, partitions_);
    for (uint32_t& row : grouping.rows) row = rows[row];
    return grouping;
  }

  bool NeedsTags(Side side) const override { return !IsPoint(side); }

  std::string Describe() const override {
    return fmt::format("intervals: {} range(s) of their low ends", partitions_);
  }

 private:
  bool IsPoint(Side side) const {
    return Same(*lows_[side], *highs_[side]) && !CanFail(*lows_[side]);
  }

  Keys Order(std::span<const uint64_t> hashes, std::span<const uint64_t> words) const {
    if (join_.keys.empty()) return {KeyColumn::OfWords(words)};
    return {KeyColumn::OfWords(hashes), KeyColumn::OfWords(words)};
  }

  const PreparedJoin& join_;
  uint32_t partitions_;
  BySide<ExprPtr> lows_;
  BySide<ExprPtr> highs_;
  EndWords words_;
  PoolVector<uint64_t> splitter_words_;
  PoolVector<uint64_t> splitter_hashes_;
  RangeClassifier classifier_;
};

/// Where some rows' intervals begin, as splitters are written; NULL for those that match nothing.
Batch Beginnings(const PreparedJoin& join, Side side, const Batch& rows) {
  const EqualityKeys keys = join.KeysOf(side, rows);
  Column hashes = AsColumn(keys.Hashes());
  hashes.validity = keys.Validity();
  return {rows.rows, {hashes, IntervalEnds::Of(*LowOf(join, side), rows).values}};
}

PoolVector<uint32_t> SortBeginnings(const PreparedJoin& join, const Batch& beginnings) {
  return SortRows({KeyColumn(beginnings.columns[0], arrow::uint64()),
                   KeyColumn(beginnings.columns[1], DomainOf(join))});
}

/// The values have all of the side's columns, of which those that no match depends on are empty.
Sample SampleSide(RankContext& context, const PreparedJoin& join, Side side, const Source& source,
                  int64_t wanted) {
  const std::vector<int> columns = join.NeededColumns(side, {});
  const auto widened = [&](const Batch& values) {
    return Scattered(values, columns, source.schema()->num_fields());
  };
  const auto octiles = [&](const Sample& glance) {
    const auto order = SortBeginnings(join, Beginnings(join, side, widened(glance.values)));
    std::vector<uint8_t> bins(order.size());
    for (size_t i = 0; i < order.size(); ++i) bins[order[i]] = i * kSampleBins / order.size();
    return bins;
  };
  Sample sample = SampleTable(context, source, columns, wanted, octiles);
  sample.values = widened(sample.values);
  return sample;
}

Batch ChooseSplitters(const PreparedJoin& join, const Sample& beginnings, uint32_t partitions) {
  PoolVector<uint32_t> order = SortBeginnings(join, beginnings.values);
  std::erase_if(order, [&](uint32_t row) {
    return beginnings.values.columns[0].IsNull(row) || beginnings.values.columns[1].IsNull(row);
  });
  double total = 0;
  for (const uint32_t row : order) total += beginnings.weights[row];
  PoolVector<uint32_t> rows;
  for (double before = 0; const uint32_t row : order) {
    while (rows.size() + 1 < partitions && before >= total / partitions * (rows.size() + 1)) {
      rows.push_back(row);
    }
    before += beginnings.weights[row];
  }
  return Take(beginnings.values, rows);
}

double CopiesPerRow(const ByIntervals& router, const BySide<Sample>& samples) {
  double rows = 1;
  double copies = 0;
  for (const Side side : kSides) {
    const auto [firsts, lasts] = router.Reach(side, samples[side].values, 0);
    for (size_t row = 0; row < firsts.size(); ++row) {
      rows += samples[side].weights[row];
      copies += samples[side].weights[row] * (lasts[row] + 1 - firsts[row]);
    }
  }
  return copies / rows;
}

}  // namespace

bool CanRouteByIntervals(const PreparedJoin& join) { return DomainOf(join) != nullptr; }

std::string ChooseIntervalRanges(RankContext& context, const PreparedJoin& join,
                                 const BySide<const Source*>& sources, uint32_t& partitions) {
  const uint32_t workers = context.comm.size() * context.most_threads;
  const int64_t wanted = std::clamp(kSamplesPerPartition * partitions, kLeastSamples, kMostSamples);
  BySide<Sample> samples;
  BySide<Sample> beginnings;
  for (const Side side : kSides) {
    samples[side] = SampleSide(context, join, side, *sources[side], wanted);
    beginnings[side] = {.values = Beginnings(join, side, samples[side].values),
                        .weights = samples[side].weights};
  }
  ByteWriter out;
  for (const Sample all = Sample::Join(beginnings); out.size() == 0;) {
    const Batch splitters = ChooseSplitters(join, all, partitions);
    if (partitions > workers &&
        CopiesPerRow(ByIntervals(join, partitions, splitters), samples) > kMostCopiesPerRow) {
      partitions = CeilDiv(partitions / 2, workers) * workers;
      continue;
    }
    out.Put(partitions);
    out.Append(Block::Encode(splitters).view());
  }
  const std::string decided = context.comm.Broadcast(out.view());
  ByteReader in(decided);
  partitions = in.Get<uint32_t>();
  return std::string(in.rest());
}

std::unique_ptr<JoinRouter> IntervalRouter(const PreparedJoin& join, uint32_t partitions,
                                           std::string_view ranges) {
  const std::array types = {TypeOf(*arrow::uint64()), TypeOf(*DomainOf(join))};
  return std::make_unique<ByIntervals>(join, partitions,
                                       Block::Decode(Buffer::CopyOf(ranges), types));
}

}  // namespace riffle
