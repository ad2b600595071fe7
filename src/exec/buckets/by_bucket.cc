#include "exec/buckets/by_bucket.h"

#include <numeric>
#include <ranges>

#include <arrow/type.h>

#include "base/error.h"
#include "exec/buckets/bucketing.h"
#include "exec/join/prepared_join.h"
#include "exec/saved_stages.h"
#include "io/bucket_names.h"
#include "io/scan.h"
#include "kernels/spark_hash.h"

namespace riffle {
namespace {

/// An exchange shares the work evenly. It costs little on one rank, where it sends nothing.
bool IsLopsided(const RankContext& context, const Plan& plan, int buckets) {
  std::vector<int64_t> bytes(buckets);
  for (const auto& dataset : DatasetsOf(plan)) {
    for (size_t file = 0; file < dataset->paths.size(); ++file) {
      bytes[BucketOfFile(dataset->paths[file]).value_or(0) % buckets] +=
          dataset->extents[file].bytes;
    }
  }
  const int ranks = context.comm.size();
  const int64_t share = std::reduce(bytes.begin(), bytes.end()) / ranks / context.most_threads;
  return std::ranges::max(bytes) > (ranks == 1 ? share + share / 2 + 16 * kMiB : 4 * share + kGiB);
}

/// Joins the splits of each bucket. It tests the first rows of each batch, which is enough to tell
/// a wrong CLUSTERED BY.
class ScannedBuckets final : public Source {
 public:
  ScannedBuckets(const Stages& stages, const Plan& plan, DatasetScan scan)
      : Source(plan.schema, std::vector<Extent>(scan.bucket_starts.size() - 1)),
        scan_(std::move(scan)),
        keys_(BucketingOf(plan).keys.at(0)),
        count_(stages.buckets),
        first_(ShareBegin(count_, stages.context().comm.size(), stages.context().comm.rank())),
        table_(plan.name) {
    for (int bucket = 0; bucket < splits_.size(); ++bucket) {
      for (const int split : SplitsOf(bucket)) splits_[bucket] += scan_.source->splits()[split];
    }
  }

  void Read(int bucket, std::span<const int> columns, const BatchSink& sink) const override {
    std::vector<int> places(keys_.size());
    std::ranges::transform(keys_, places.begin(), [&](int key) {
      return std::ranges::find(columns, key) - columns.begin();
    });
    const bool has_keys = !std::ranges::contains(places, columns.size());
    for (const int split : SplitsOf(bucket)) {
      scan_.source->Read(split, columns, [&](Batch batch) {
        if (has_keys) Check(batch.Select(places), first_ + bucket);
        sink(std::move(batch));
      });
    }
  }

 private:
  std::ranges::iota_view<int, int> SplitsOf(int bucket) const {
    return std::views::iota(scan_.bucket_starts[bucket], scan_.bucket_starts[bucket + 1]);
  }

  void Check(const Batch& keys, int bucket) const {
    constexpr int64_t kTestedRows = 256;
    const Batch tested =
        Scattered(keys.Slice(0, std::min(keys.rows, kTestedRows)), keys_, schema()->num_fields());
    if (std::ranges::count(SparkPartitions(tested, *schema(), keys_, count_), bucket) <
        tested.rows) {
      Fail(
          "it holds rows of another bucket than its name says, so it was not written with the "
          "columns, types and number of buckets that CLUSTERED BY gives the table {}",
          table_);
    }
  }

  DatasetScan scan_;
  std::vector<int> keys_;
  int count_;
  int first_;
  std::string table_;
};

}  // namespace

std::vector<Pipeline> LowerByBucket(Stages& stages, const Plan& plan,
                                    const std::vector<PlanPtr>& inputs) {
  const int demanded = stages.buckets;
  const int buckets = demanded > 0 ? demanded : BucketingOf(plan).count;
  if (buckets == 0 || (demanded == 0 && IsLopsided(stages.context(), plan, buckets))) return {};
  stages.buckets = buckets;
  std::vector<Pipeline> lowered(inputs.size());
  std::ranges::transform(inputs, lowered.begin(),
                         [&](const PlanPtr& input) { return Lower(stages, *input); });
  stages.buckets = demanded;
  return lowered;
}

std::unique_ptr<Source> BucketsOfScan(const Stages& stages, const Plan& plan, DatasetScan scan) {
  return std::make_unique<ScannedBuckets>(stages, plan, std::move(scan));
}

uint32_t CountPieces(const RankContext& context, int64_t bytes) {
  const Tuning& tuning = context.tuning;
  return std::clamp<int64_t>(bytes / tuning.partition_bytes, 1, tuning.most_partitions);
}

}  // namespace riffle
