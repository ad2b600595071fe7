#include "shuffle/range_router.h"

#include <numeric>

#include <arrow/type.h>

#include "columns/take.h"
#include "kernels/range_classifier.h"
#include "kernels/sort_rows.h"
#include "shuffle/sample.h"

namespace riffle {
namespace {

// A range's size is off by about 1/sqrt(samples in it): 15% for a partition, 1.5% for a rank.
constexpr int64_t kSamplesPerPartition = 48;
constexpr int64_t kSamplesPerWorker = 4096;

/// The sort keys, and how they apply to a sample, which holds the key columns alone.
class RangeKeys {
 public:
  RangeKeys(SchemaPtr schema, std::vector<SortKey> keys)
      : schema_(std::move(schema)), keys_(std::move(keys)) {}

  std::vector<ColumnType> types() const {
    std::vector<ColumnType> types;
    for (const SortKey& key : keys_) types.push_back(TypeOf(*schema_->field(key.column)->type()));
    return types;
  }

  /// Which eighth of the sorted sample each of its rows falls in.
  std::vector<uint8_t> Octiles(const Sample& sample) const {
    const PoolVector<uint32_t> order = SortRows(KeysIn(sample));
    std::vector<uint8_t> bins(order.size());
    for (size_t i = 0; i < order.size(); ++i) bins[order[i]] = i * kSampleBins / order.size();
    return bins;
  }

  /// The rows that begin each range but the first. The least row is never one of them.
  Sample ChooseSplitters(const Sample& sample, uint32_t partitions) const {
    const PoolVector<uint32_t> order = SortRows(KeysIn(sample));
    const double per_range = std::reduce(sample.weights.begin(), sample.weights.end()) / partitions;
    Sample splitters;
    PoolVector<uint32_t> rows;
    double before = 0;
    for (size_t i = 1; i < order.size(); ++i) {
      before += sample.weights[order[i - 1]];
      const double middle = before + sample.weights[order[i]] / 2;
      while (rows.size() + 1 < partitions && middle > per_range * (rows.size() + 1)) {
        rows.push_back(order[i]);
        splitters.positions.push_back(sample.positions[order[i]]);
      }
    }
    splitters.values = Compacted(Take(sample.values, rows));
    return splitters;
  }

  Router RouteBy(const Sample& splitters, uint32_t partitions) const {
    return [*this, partitions,
            classifier = std::make_shared<RangeClassifier>(KeysIn(splitters), splitters.positions)](
               const Batch& batch, uint64_t position) {
      return Grouping::Of(classifier->Classify(KeysOf(batch, *schema_, keys_), position),
                          partitions);
    };
  }

 private:
  Keys KeysIn(const Sample& sample) const {
    Keys keys;
    for (const SortKey& key : keys_) {
      keys.emplace_back(sample.values.columns[keys.size()], schema_->field(key.column)->type(),
                        key);
    }
    return keys;
  }

  SchemaPtr schema_;
  std::vector<SortKey> keys_;
};

}  // namespace

Router RangeRouter(RankContext& context, const Source& source, const std::vector<SortKey>& keys,
                   uint32_t partitions) {
  return RangeRouter(source.schema(), keys, partitions,
                     ChooseRanges(context, source, keys, partitions));
}

std::string ChooseRanges(RankContext& context, const Source& source,
                         const std::vector<SortKey>& keys, uint32_t partitions) {
  if (partitions == 1) return "";
  const RangeKeys range_keys(source.schema(), keys);
  const int64_t workers = context.comm.size() * context.most_threads;
  const int64_t wanted = std::min(
      std::max(kSamplesPerPartition * partitions, kSamplesPerWorker * workers), kMostSamples);
  const Sample sample =
      SampleTable(context, source, ColumnsOf(keys), wanted,
                  [&](const Sample& glance) { return range_keys.Octiles(glance); });
  return context.comm.Broadcast(Serialize(range_keys.ChooseSplitters(sample, partitions)));
}

Router RangeRouter(const SchemaPtr& schema, const std::vector<SortKey>& keys, uint32_t partitions,
                   std::string_view ranges) {
  if (partitions == 1) {
    return
        [](const Batch& batch, uint64_t /*position*/) { return Grouping::AllTo(batch.rows, 0, 1); };
  }
  const RangeKeys range_keys(schema, keys);
  return range_keys.RouteBy(Deserialize(ranges, range_keys.types()), partitions);
}

Router RangeRouter(RankContext& context, const SchemaPtr& schema, const PartitionStore& store,
                   int partition, const std::vector<SortKey>& keys, uint32_t partitions) {
  const RangeKeys range_keys(schema, keys);
  StreamSampler sampler(range_keys.types(), 0, store.extents()[partition].rows,
                        kSamplesPerPartition * partitions, context.tuning.work_bytes / 8);
  store.Read(partition, ColumnsOf(keys), context.tuning.batch_bytes,
             [&](const Batch& batch) { sampler.Add(batch); });
  const Sample sample = std::move(sampler).Finish();
  return range_keys.RouteBy(range_keys.ChooseSplitters(sample, partitions), partitions);
}

}  // namespace riffle
