#include "exec/filter.h"

#include <cmath>

#include <arrow/type.h>

#include "base/error.h"
#include "columns/take.h"
#include "exec/project.h"
#include "exec/transform.h"
#include "exec/window/rank_limit.h"
#include "expr/evaluate.h"

namespace riffle {
namespace {

/// The share of rows that pass, judged by one batch.
double SamplePassing(const Source& input, const ExprPtr& condition) {
  // Nothing depends on the size of so little, and one split of few is too much to read twice.
  if (input.extent().bytes < 256 * kKiB || input.splits().size() < 2) return 1;
  std::optional<double> share;
  try {
    ReadInPlace(input, input.splits().size() / 2, ColumnsOf({condition}), [&](const Batch& batch) {
      share = (RowsWhereTrue(*condition, batch).size() + 0.5) / (batch.rows + 0.5);
      throw Stopped();
    });
  } catch (const Stopped&) {
    if (!share) throw;
  } catch (const Error&) {
    return 1;  // If the job needs these rows, it meets the error again.
  }
  return share.value_or(1);
}

class FilterSource final : public Transform {
 public:
  FilterSource(std::unique_ptr<Source> rows, ExprPtr condition, SchemaPtr output)
      : Transform(std::move(rows), std::move(output)), condition_(std::move(condition)) {
    hashed_by_ = input().hashed_by();
    const double passing = SamplePassing(input(), condition_);
    for (Extent& split : splits_) {
      split.rows = static_cast<int64_t>(std::ceil(split.rows * passing));
      split.bytes = static_cast<int64_t>(std::ceil(split.bytes * passing));
    }
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    std::vector<int> needed = ColumnsOf({condition_});
    needed.append_range(columns);
    ReadInPlace(input(), split, std::move(needed), [&](const Batch& batch) {
      const PoolVector<uint32_t> rows = RowsWhereTrue(*condition_, batch);
      if (rows.empty()) return;
      const Batch wanted = batch.Select(columns);
      sink(std::ssize(rows) == batch.rows ? wanted : Take(wanted, rows));
    });
  }

 private:
  ExprPtr condition_;
};

}  // namespace

Pipeline Lower(Stages& stages, const FilterNode& node, const Plan& plan) {
  Pipeline pipeline = Lower(stages, *WithoutLowRanks(stages, node, plan));
  pipeline.source = std::make_unique<FilterSource>(std::move(pipeline.source), node.condition,
                                                   node.input->schema);
  pipeline.name += " > filter";
  pipeline.details.push_back("where " +
                             ToString(*node.condition, node.input->schema->field_names()));
  return pipeline;
}

}  // namespace riffle
