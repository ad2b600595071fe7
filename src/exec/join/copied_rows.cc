#include "exec/join/copied_rows.h"

#include <arrow/type.h>

#include "columns/take.h"
#include "exec/join/join_output.h"
#include "exec/transform.h"
#include "io/table_file.h"

namespace riffle {
namespace {

class TaggedSource final : public Transform {
 public:
  TaggedSource(RankContext& context, std::unique_ptr<Source> rows, SchemaPtr output, Router route,
               uint32_t partitions)
      : Transform(std::move(rows), std::move(output)),
        tuning_(context.tuning),
        route_(std::move(route)),
        first_position_(FirstPosition(context, input())),
        // Even if all go everywhere, the copies' row numbers take no more than a few batches.
        piece_rows_(std::max<int64_t>(1, tuning_.batch_bytes / partitions)) {}

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    uint64_t position = SplitPosition(first_position_, split);
    input().Read(split, FirstIndices(input().schema()->num_fields()), [&](const Batch& batch) {
      for (int64_t begin = 0; begin < batch.rows; begin += piece_rows_) {
        EmitCopies(batch.Slice(begin, std::min(piece_rows_, batch.rows - begin)), position + begin,
                   [&](const Batch& copies) { sink(copies.Select(columns)); });
      }
      position += batch.rows;
    });
  }

 private:
  void EmitCopies(const Batch& batch, uint64_t position, const BatchSink& sink) const {
    const Grouping grouping = route_(batch, position);
    PoolVector<uint32_t> rows;
    PoolVector<uint32_t> partitions;
    for (const Grouping::Group& group : grouping.groups) {
      const Rows own = grouping.RowsOf(group);
      rows.append_range(own);
      partitions.insert(partitions.end(), own.size(), group.partition);
    }
    if (rows.empty()) return;
    PoolVector<uint32_t> copies(batch.rows, 0);
    for (const uint32_t row : rows) ++copies[row];

    std::vector<bool> is_home_taken(batch.rows);
    const size_t step = RowsPerBatch({batch.rows, batch.ByteSize()}, rows.size(), tuning_);
    for (size_t begin = 0; begin < rows.size(); begin += step) {
      const Rows part = Rows(rows).subspan(begin, std::min(step, rows.size() - begin));
      const Column roles = Column::Fixed(sizeof(Role), part.size());
      const Column numbers = Column::Fixed(sizeof(uint64_t), part.size());
      const Column targets = Column::Fixed(sizeof(uint32_t), part.size());
      for (size_t i = 0; const uint32_t row : part) {
        roles.as<Role>()[i] = copies[row] == 1 ? kSole : is_home_taken[row] ? kGuest : kHome;
        is_home_taken[row] = true;
        numbers.as<uint64_t>()[i++] = position + row;
      }
      std::copy_n(&partitions[begin], part.size(), targets.as<uint32_t>());
      Batch tagged = Take(batch, part);
      tagged.columns.insert(tagged.columns.end(), {roles, numbers, targets});
      sink(std::move(tagged));
    }
  }

  const Tuning& tuning_;
  Router route_;
  uint64_t first_position_;
  int64_t piece_rows_;
};

}  // namespace

SchemaPtr WithTags(const SchemaPtr& schema) {
  arrow::FieldVector fields = schema->fields();
  fields.insert(fields.end(),
                {arrow::field("role", arrow::uint8()), arrow::field("number", arrow::uint64()),
                 arrow::field("partition", arrow::uint32())});
  return arrow::schema(fields);
}

std::unique_ptr<Source> TaggedCopies(RankContext& context, std::unique_ptr<Source> input,
                                     Router route, uint32_t partitions) {
  const SchemaPtr tagged = WithTags(input->schema());
  return std::make_unique<TaggedSource>(context, std::move(input), tagged, std::move(route),
                                        partitions);
}

Router RouteByTag(uint32_t partitions) {
  return [partitions](const Batch& batch, uint64_t /*position*/) {
    return Grouping::Of(Rows(batch.columns.back().as<uint32_t>(), batch.rows), partitions);
  };
}

}  // namespace riffle
