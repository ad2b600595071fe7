#include "exec/buckets/bucket_aggregate.h"

#include <arrow/type.h>

#include "exec/aggregate/final_aggregation.h"
#include "exec/aggregate/group_keys.h"
#include "exec/buckets/by_bucket.h"
#include "shuffle/local_store.h"

namespace riffle {
namespace {

class AggregatedBuckets final : public Source {
 public:
  AggregatedBuckets(RankContext& context, std::unique_ptr<Source> states, Aggregates aggregates,
                    SchemaPtr keys_and_results)
      : Source(std::move(keys_and_results), states->splits()),
        context_(context),
        states_(std::move(states)),
        aggregates_(std::move(aggregates)) {}

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    const SchemaPtr& stored = states_->schema();
    std::vector<ColumnType> key_types = TypesOf(*stored);
    key_types.resize(key_types.size() - aggregates_.state_types().size());
    // Other steps of the same stage use the thread's own memory meanwhile.
    Reservation working(context_.budget);
    working.TryResize(std::min(splits_[split].bytes, context_.tuning.work_bytes / 3));
    const uint32_t count = CountPieces(context_, splits_[split].bytes);
    auto store = StoreLocally(context_, *stored, count, KeyRouter(key_types, count, 0),
                              context_.tuning.work_bytes / 16, [&](const BatchSink& add) {
                                states_->Read(split, FirstIndices(stored->num_fields()), add);
                              });
    store->Seal();
    const auto groups =
        AggregatePartitions(context_, std::move(store), count, aggregates_, stored, schema());
    for (int piece = 0; piece < groups->splits().size(); ++piece) {
      groups->Read(piece, columns, sink);
      groups->Release(piece);
    }
  }

 private:
  RankContext& context_;
  std::unique_ptr<Source> states_;
  Aggregates aggregates_;
};

}  // namespace

std::unique_ptr<Source> AggregateBuckets(RankContext& context, std::unique_ptr<Source> states,
                                         const Aggregates& aggregates, SchemaPtr keys_and_results) {
  return std::make_unique<AggregatedBuckets>(context, std::move(states), aggregates,
                                             std::move(keys_and_results));
}

}  // namespace riffle
