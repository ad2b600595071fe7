#include "exec/values.h"

#include <fmt/format.h>

#include "io/table_file.h"

namespace riffle {
namespace {

class ComputedSource final : public Source {
 public:
  ComputedSource(const RankContext& context, SchemaPtr schema, Extent own, RowMaker make)
      : Source(std::move(schema), {}),
        batch_rows_(std::max<int64_t>(1, RowsPerBatch(own, own.rows, context.tuning))),
        make_(std::move(make)) {
    constexpr int64_t kMostSplitsPerThread = 64;
    const int64_t rows = own.rows;
    const int64_t count =
        std::min(CeilDiv(rows, batch_rows_), kMostSplitsPerThread * context.threads);
    for (int64_t split = 0; split < count; ++split) {
      const int64_t size = ShareBegin(rows, count, split + 1) - ShareBegin(rows, count, split);
      firsts_.push_back(ShareBegin(rows, count, split));
      splits_.push_back({size, size * CeilDiv(own.bytes, rows)});
    }
    has_exact_rows_ = true;
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    const int64_t rows = splits()[split].rows;
    for (int64_t done = 0; done < rows; done += batch_rows_) {
      const int64_t count = std::min(batch_rows_, rows - done);
      sink(columns.empty() ? Batch{count} : make_(firsts_[split] + done, count, columns));
    }
  }

 private:
  int64_t batch_rows_;
  RowMaker make_;
  std::vector<int64_t> firsts_;
};

/// This rank's run of a table of which any rank can make any rows.
std::unique_ptr<Source> ComputeShare(const RankContext& context, SchemaPtr schema, Extent whole,
                                     const std::function<Batch(int64_t, int64_t)>& make) {
  const int64_t begin = ShareBegin(whole.rows, context.comm.size(), context.comm.rank());
  const int64_t rows = ShareBegin(whole.rows, context.comm.size(), context.comm.rank() + 1) - begin;
  return ComputeRows(context, std::move(schema),
                     {rows, rows == 0 ? 0 : rows * CeilDiv(whole.bytes, whole.rows)},
                     [=](int64_t first, int64_t count, std::span<const int> columns) {
                       return make(begin + first, count).Select(columns);
                     });
}

}  // namespace

std::unique_ptr<Source> ComputeRows(const RankContext& context, SchemaPtr schema, Extent own,
                                    RowMaker make) {
  return std::make_unique<ComputedSource>(context, std::move(schema), own, std::move(make));
}

Pipeline Lower(Stages& stages, const ValuesNode& node, const Plan& plan) {
  const auto slice = [rows = node.rows](int64_t first, int64_t count) {
    return rows.Slice(first, count);
  };
  return {ComputeShare(stages.context(), plan.schema, Extent{node.rows.rows, node.rows.ByteSize()},
                       slice),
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
  return {ComputeShare(stages.context(), plan.schema, Extent{node.rows, node.rows * 8}, count_up),
          fmt::format("range({})", node.rows)};
}

}  // namespace riffle
