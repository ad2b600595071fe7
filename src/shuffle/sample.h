#pragma once

#include <span>
#include <vector>

#include "columns/source.h"
#include "comm/rank_context.h"

namespace riffle {

/// The root holds a sample whole, so it stops growing with the ranks here.
constexpr int64_t kMostSamples = 4 * kMiB;

/// Some rows of a table, in the order of their positions, standing for all of them.
struct Sample {
  /// The samples, which must be at least one, one after another.
  static Sample Join(std::span<const Sample> samples);

  Batch values;
  std::vector<uint64_t> positions;
  std::vector<double> weights;  ///< How many rows each one stands for.
};

std::string Serialize(const Sample& sample);
Sample Deserialize(std::string_view bytes, std::span<const ColumnType> types);

/// Picks rows at even but jittered steps from one stream. The same stream gives the same sample.
class StreamSampler {
 public:
  /// Keeps about `wanted` rows, and never much over twice that or `most_bytes`, however wrong
  /// `expected_rows` is.
  StreamSampler(std::span<const ColumnType> types, uint64_t first_position, int64_t expected_rows,
                int64_t wanted, int64_t most_bytes);

  void Add(const Batch& batch);
  Sample Finish() &&;

 private:
  void Halve();

  uint64_t first_position_;
  int64_t step_;
  int64_t most_rows_;
  int64_t most_bytes_;
  int64_t seen_rows_ = 0;
  int64_t step_begin_ = 0;
  std::vector<Batch> kept_;
  int64_t kept_bytes_ = 0;
  std::vector<uint64_t> positions_;
};

/// Samples some columns of a whole table and gathers about `wanted` rows on the root.
///
/// Reading every split costs a pass over those columns, so it first reads one in sixteen. If
/// `bin_rows` puts the rows of each of those into the same bins in the same proportions, the rest
/// are taken to be alike too; otherwise all are read. Collective; empty except on the root.
using BinRows = std::function<std::vector<uint8_t>(const Sample&)>;
constexpr int kSampleBins = 8;
Sample SampleTable(RankContext& context, const Source& source, std::span<const int> columns,
                   int64_t wanted, const BinRows& bin_rows);

}  // namespace riffle
