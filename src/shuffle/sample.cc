#include "shuffle/sample.h"

#include <array>
#include <cmath>
#include <map>

#include <arrow/type.h>

#include "base/bytes.h"
#include "base/hash.h"
#include "columns/take.h"
#include "shuffle/exchange.h"

namespace riffle {
namespace {

constexpr int64_t kSplitsPerGlance = 16;
constexpr int64_t kLeastGlancedSplits = 8;

/// A chi-squared test of whether all splits fill the bins in the same proportions.
bool SplitsLookAlike(const Sample& sample, const std::vector<uint8_t>& bins) {
  using Histogram = std::array<double, kSampleBins>;
  std::map<uint64_t, Histogram> by_split;
  Histogram overall{};
  for (size_t i = 0; i < bins.size(); ++i) {
    ++by_split[sample.positions[i] >> kRowInSplitBits][bins[i]];
    overall[bins[i]] += 1.0 / bins.size();
  }
  double deviation = 0;
  for (const auto& [split, counts] : by_split) {
    double rows = 0;
    for (const double count : counts) rows += count;
    for (int bin = 0; bin < kSampleBins; ++bin) {
      const double expected = rows * overall[bin];
      if (expected > 0) deviation += std::pow(counts[bin] - expected, 2) / expected;
    }
  }
  const double freedom = (static_cast<double>(by_split.size()) - 1) * (kSampleBins - 1);
  return by_split.size() > 1 && deviation < freedom + 5 * std::sqrt(2 * freedom);
}

}  // namespace

std::string Serialize(const Sample& sample) {
  ByteWriter out;
  out.PutArray(sample.positions);
  out.PutArray(sample.weights);
  out.Append(Block::Encode(sample.values).view());
  return std::string(out.view());
}

Sample Deserialize(std::string_view bytes, std::span<const ColumnType> types) {
  ByteReader in(bytes);
  Sample sample;
  sample.positions = in.GetArray<uint64_t>();
  sample.weights = in.GetArray<double>();
  sample.values = Block::Decode(Buffer::CopyOf(in.rest()), types);
  return sample;
}

Sample Sample::Join(std::span<const Sample> samples) {
  Sample joined;
  std::vector<Batch> batches;
  for (const Sample& sample : samples) {
    batches.push_back(sample.values);
    std::ranges::copy(sample.positions, std::back_inserter(joined.positions));
    std::ranges::copy(sample.weights, std::back_inserter(joined.weights));
  }
  joined.values = Concatenate(batches);
  return joined;
}

StreamSampler::StreamSampler(std::span<const ColumnType> types, uint64_t first_position,
                             int64_t expected_rows, int64_t wanted, int64_t most_bytes)
    : first_position_(first_position),
      step_(std::max<int64_t>(1, expected_rows / wanted)),
      most_rows_(2 * wanted + 2),
      most_bytes_(most_bytes),
      kept_{Batch::Empty(types)} {}

void StreamSampler::Add(const Batch& batch) {
  constexpr int64_t kLeastRows = 8;
  PoolVector<uint32_t> rows;
  for (;; step_begin_ += step_) {
    const int64_t row = step_begin_ + ScaleTo(RandomWord(first_position_, step_begin_), step_);
    if (row >= seen_rows_ + batch.rows) break;
    if (row < seen_rows_) continue;  // The step has just changed.
    rows.push_back(row - seen_rows_);
    positions_.push_back(first_position_ + row);
  }
  seen_rows_ += batch.rows;
  if (rows.empty()) return;
  kept_bytes_ += kept_.emplace_back(Compacted(Take(batch, rows))).ByteSize();
  while (std::ssize(positions_) > (kept_bytes_ > most_bytes_ ? kLeastRows : most_rows_)) Halve();
}

void StreamSampler::Halve() {
  PoolVector<uint32_t> rows;
  for (uint32_t row = 0; row < positions_.size(); row += 2) {
    positions_[rows.size()] = positions_[row];
    rows.push_back(row);
  }
  positions_.resize(rows.size());
  kept_ = {Compacted(Take(Concatenate(kept_), rows))};
  kept_bytes_ = kept_[0].ByteSize();
  step_ *= 2;
}

Sample StreamSampler::Finish() && {
  const size_t count = positions_.size();
  return {Concatenate(kept_), std::move(positions_),
          std::vector(count, static_cast<double>(seen_rows_) / std::max<size_t>(count, 1))};
}

Sample SampleTable(RankContext& context, const Source& source, std::span<const int> columns,
                   int64_t wanted, const BinRows& bin_rows) {
  Communicator& comm = context.comm;
  std::vector<ColumnType> types;
  for (const int column : columns) types.push_back(TypeOf(*source.schema()->field(column)->type()));
  const uint64_t first_position = FirstPosition(context, source);
  const double total_rows = std::max<int64_t>(1, TotalExtent(context, source).rows);
  // The root holds the sample a few times over, but has its whole budget free for it.
  const int64_t most_bytes =
      (context.common_tuning.work_bytes + context.common_tuning.store_bytes) / 6;
  const auto split_count = std::ssize(source.splits());

  // Cuts the rank's splits into `strata` runs, and lets one split stand for each.
  const auto gather = [&](int64_t strata) {
    std::vector<Sample> samples(strata);
    context.ForEachTask(strata, [&](int64_t stratum) {
      const int64_t begin = ShareBegin(split_count, strata, stratum);
      const int64_t count = ShareBegin(split_count, strata, stratum + 1) - begin;
      const int64_t split = begin + ScaleTo(RandomWord(first_position, stratum), count);
      Extent run;
      for (const Extent& extent : std::span(source.splits()).subspan(begin, count)) run += extent;
      const double share = run.rows / total_rows;
      const int64_t rows = source.splits()[split].rows;
      StreamSampler sampler(types, SplitPosition(first_position, split), rows,
                            std::max<int64_t>(2, wanted * share), most_bytes * share);
      source.Read(split, columns, [&](const Batch& batch) {
        comm.ThrowIfStopped();
        sampler.Add(batch);
      });
      samples[stratum] = std::move(sampler).Finish();
      if (count == 1) return;
      for (double& weight : samples[stratum].weights) {
        weight *= run.rows / std::max<double>(rows, 1);
      }
    });
    samples.push_back({Batch::Empty(types)});  // Join needs at least one.
    const std::vector<std::string> gathered = comm.Gather(Serialize(Sample::Join(samples)));
    samples.erase(samples.begin(), samples.end() - 1);
    for (const std::string& bytes : gathered) samples.push_back(Deserialize(bytes, types));
    return Sample::Join(samples);
  };

  const int64_t glanced = std::max({split_count / kSplitsPerGlance, int64_t{context.threads},
                                    CeilDiv(kLeastGlancedSplits, comm.size())});
  if (comm.Any(2 * glanced <= split_count)) {
    Sample glance = gather(std::min(glanced, split_count));
    if (comm.Any(comm.is_root() && SplitsLookAlike(glance, bin_rows(glance)))) return glance;
  }
  return gather(split_count);
}

}  // namespace riffle
