#include "exec/values.h"

#include <fmt/format.h>

#include "io/table_file.h"

namespace riffle {
namespace {

/// A table of which any rows can be made from their numbers.
class ComputedSource final : public Source {
 public:
  using Maker = std::function<Batch(int64_t first, int64_t count)>;

  ComputedSource(const RankContext& context, SchemaPtr schema, Extent whole, Maker make)
      : Source(std::move(schema), {}),
        batch_rows_(std::max<int64_t>(1, RowsPerBatch(whole, whole.rows, context.tuning))),
        make_(std::move(make)) {
    constexpr int64_t kMostSplitsPerThread = 64;
    const int rank = context.comm.rank();
    const int64_t first = ShareBegin(whole.rows, context.comm.size(), rank);
    const int64_t rows = ShareBegin(whole.rows, context.comm.size(), rank + 1) - first;
    const int64_t count =
        std::min(CeilDiv(rows, batch_rows_), kMostSplitsPerThread * context.threads);
    for (int64_t split = 0; split < count; ++split) {
      const int64_t size = ShareBegin(rows, count, split + 1) - ShareBegin(rows, count, split);
      firsts_.push_back(first + ShareBegin(rows, count, split));
      splits_.push_back({size, size * CeilDiv(whole.bytes, whole.rows)});
    }
    has_exact_rows_ = true;
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    const int64_t rows = splits()[split].rows;
    for (int64_t done = 0; done < rows; done += batch_rows_) {
      const int64_t count = std::min(batch_rows_, rows - done);
      sink(columns.empty() ? Batch{count} : make_(firsts_[split] + done, count).Select(columns));
    }
  }

 private:
  int64_t batch_rows_;
  Maker make_;
  std::vector<int64_t> firsts_;
};

}  // namespace

Pipeline Lower(Stages& stages, const ValuesNode& node, const Plan& plan) {
  const auto slice = [rows = node.rows](int64_t first, int64_t count) {
    return rows.Slice(first, count);
  };
  return {std::make_unique<ComputedSource>(stages.context(), plan.schema,
                                           Extent{node.rows.rows, node.rows.ByteSize()}, slice),
          "values"};
}

Pipeline Lower(Stages& stages, const RangeNode& node, const Plan& plan) {
  const auto count_up = [node](int64_t first, int64_t count) {
    const Column numbers = Column::Fixed(sizeof(int64_t), count);
    const auto step = static_cast<uint64_t>(node.step);  // Only the sum is sure to fit a BIGINT.
    auto* out = numbers.as<uint64_t>();
    for (int64_t row = 0; row < count; ++row) out[row] = node.first + (first + row) * step;
    return Batch{count, {numbers}};
  };
  return {std::make_unique<ComputedSource>(stages.context(), plan.schema,
                                           Extent{node.rows, node.rows * 8}, count_up),
          fmt::format("range({})", node.rows)};
}

}  // namespace riffle
