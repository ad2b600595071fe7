#include "exec/aggregate/final_aggregation.h"

#include <cmath>

#include <arrow/type.h>

#include "exec/aggregate/group_keys.h"
#include "exec/aggregate/group_table.h"
#include "io/table_file.h"

namespace riffle {
namespace {

class FinalSource final : public Source {
 public:
  FinalSource(RankContext& context, std::unique_ptr<PartitionStore> store, uint32_t partitions,
              Aggregates aggregates, SchemaPtr keys_and_states, SchemaPtr keys_and_results)
      : Source(std::move(keys_and_results), {}),
        context_(context),
        store_(std::move(store)),
        aggregates_(std::move(aggregates)),
        stored_schema_(std::move(keys_and_states)),
        key_types_(TypesOf(*stored_schema_)),
        most_bytes_(std::max(context.tuning.work_bytes / 4, 16 * kKiB)) {
    key_types_.resize(key_types_.size() - aggregates_.state_types().size());
    redundant_bits_ = RedundantLowBits(key_types_, partitions);
    FormSplits();
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    for (int partition = first_partitions_[split]; partition < first_partitions_[split + 1];
         ++partition) {
      Finish(*store_, partition, 0, [&](const Batch& rows) { sink(rows.Select(columns)); });
    }
  }

  void Release(int split) override {
    for (int partition = first_partitions_[split]; partition < first_partitions_[split + 1];
         ++partition) {
      store_->Release(partition);
    }
  }

 private:
  /// Small partitions share a split. Extents assume that all reduce as a typical one does.
  void FormSplits() {
    const double groups_per_row = key_types_.empty() ? 0 : SampleGroupsPerRow();
    int64_t stored_bytes = 0;
    for (int partition = 0; partition < store_->size(); ++partition) {
      const Extent& stored = store_->extents()[partition];
      if (splits_.empty() || stored_bytes >= context_.tuning.partition_bytes / 4) {
        first_partitions_.push_back(partition);
        splits_.emplace_back();
        stored_bytes = 0;
      }
      stored_bytes += stored.bytes;
      if (stored.rows == 0 && !key_types_.empty()) continue;
      const auto groups = std::max<int64_t>(1, std::llround(stored.rows * groups_per_row));
      splits_.back() += {groups, ResultBytes(stored, groups)};
    }
    first_partitions_.push_back(store_->size());
  }

  int64_t ResultBytes(const Extent& stored, int64_t groups) const {
    if (aggregates_.keeps_rows()) return stored.bytes + groups;
    const std::vector<ColumnType> types = TypesOf(*schema());
    if (std::ranges::any_of(types, &ColumnType::is_variable)) {
      return groups * (stored.bytes / std::max<int64_t>(stored.rows, 1) + 1);
    }
    int64_t bytes = 0;
    for (const ColumnType& type : types) bytes += groups * type.width;
    return bytes;
  }

  double SampleGroupsPerRow() const {
    std::vector<int> filled = FirstIndices(store_->size());
    const auto rows_of = [&](int partition) { return store_->extents()[partition].rows; };
    std::erase_if(filled, [&](int partition) { return rows_of(partition) == 0; });
    if (filled.empty()) return 0;
    const auto middle = filled.begin() + (std::ssize(filled) - 1) / 2;
    std::ranges::nth_element(filled, middle, {}, rows_of);
    GroupIndex index(key_types_, redundant_bits_);
    int64_t rows = 0;
    ReadWhile(*store_, *middle, key_types_.size(), [&](const Batch& keys) {
      index.Add(keys);
      rows += keys.rows;
      return index.ByteSize() <= most_bytes_;
    });
    return static_cast<double>(index.size()) / rows;
  }

  /// Streams the first columns of a partition until `wants_more` is false. Says if it got through.
  bool ReadWhile(const PartitionStore& store, int partition, int columns,
                 const std::function<bool(const Batch&)>& wants_more) const {
    struct Enough {};
    const int64_t step = std::min(most_bytes_ / 256, 64 * kKiB);
    try {
      store.Read(partition, FirstIndices(columns), context_.tuning.batch_bytes,
                 [&](const Batch& batch) {
                   for (int64_t begin = 0; begin < batch.rows; begin += step) {
                     const int64_t count = std::min(step, batch.rows - begin);
                     if (!wants_more(batch.Slice(begin, count))) throw Enough();
                   }
                 });
    } catch (const Enough&) {
      return false;
    }
    return true;
  }

  void Finish(const PartitionStore& store, int partition, int depth, const BatchSink& sink) const {
    const Extent extent = store.extents()[partition];
    if (extent.rows == 0 && !key_types_.empty()) return;
    std::optional<GroupTable> table(std::in_place, key_types_, aggregates_, redundant_bits_);
    int64_t merged_rows = 0;
    const bool fits =
        ReadWhile(store, partition, stored_schema_->num_fields(), [&](const Batch& rows) {
          table->Merge({rows, key_types_.size()});
          merged_rows += rows.rows;
          return table->ByteSize() <= most_bytes_ || table->size() == 1;
        });
    if (fits) {
      const Batch contents = table->Contents();
      table.reset();
      return Emit(contents, sink);
    }
    table.reset();
    constexpr int64_t kMostPieces = 64;
    const auto count = std::min(4 * CeilDiv(extent.rows, merged_rows), kMostPieces);
    const auto pieces = Subdivide(context_, stored_schema_, store, partition, count,
                                  KeyRouter(key_types_, count, depth + 1));
    for (int piece = 0; piece < pieces->size(); ++piece) {
      Finish(*pieces, piece, depth + 1, sink);
      pieces->Release(piece);
    }
  }

  void Emit(const Batch& contents, const BatchSink& sink) const {
    const int64_t step =
        RowsPerBatch({contents.rows, contents.ByteSize()}, contents.rows, context_.tuning);
    for (int64_t begin = 0; begin < contents.rows; begin += step) {
      const Keyed states(contents.Slice(begin, std::min(step, contents.rows - begin)),
                         key_types_.size());
      sink(SideBySide(states.keys, aggregates_.Results(states.rest)));
    }
  }

  RankContext& context_;
  std::unique_ptr<PartitionStore> store_;
  Aggregates aggregates_;
  SchemaPtr stored_schema_;
  std::vector<ColumnType> key_types_;
  int64_t most_bytes_;
  int redundant_bits_ = 0;
  std::vector<int> first_partitions_;
};

}  // namespace

std::unique_ptr<Source> AggregatePartitions(RankContext& context,
                                            std::unique_ptr<PartitionStore> store,
                                            uint32_t partitions, const Aggregates& aggregates,
                                            SchemaPtr keys_and_states, SchemaPtr keys_and_results) {
  return std::make_unique<FinalSource>(context, std::move(store), partitions, aggregates,
                                       std::move(keys_and_states), std::move(keys_and_results));
}

}  // namespace riffle
