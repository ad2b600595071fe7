#include "exec/project.h"

#include <cmath>
#include <numeric>
#include <ranges>

#include <arrow/type.h>

#include "base/error.h"
#include "columns/take.h"
#include "exec/transform.h"
#include "expr/evaluate.h"
#include "expr/kernel.h"
#include "io/table_file.h"

namespace riffle {
namespace {

/// The bytes of a row of `schema`, if its text is as long as that of `input`.
double RowBytes(const arrow::Schema& schema, const Source& input) {
  constexpr double kUsualTextBytes = 32;
  const auto bytes_with = [](const arrow::Schema& of, double text_bytes) {
    double bytes = 0;
    for (const ColumnType& type : TypesOf(of)) {
      bytes += type.is_variable() ? text_bytes : type.width;
    }
    return bytes;
  };
  const double fixed = bytes_with(*input.schema(), 0);
  const double texts = bytes_with(*input.schema(), 1) - fixed;
  const Extent extent = input.extent();
  if (texts == 0 || extent.rows == 0) return bytes_with(schema, kUsualTextBytes);
  return bytes_with(schema, std::max(4.0, (1.0 * extent.bytes / extent.rows - fixed) / texts));
}

/// Whether the results may be far larger than the rows, and may be computed twice to find out.
bool MayGrow(const ExprPtr& expr) {
  return expr->kind == Expr::kCall && TypeOf(*expr->type).is_variable() && IsDeterministic(*expr);
}

/// For how many rows at a time `growing` should be computed, judged by a few spread over the batch.
int64_t RowsThatFit(const Exprs& growing, const Batch& batch, const Tuning& tuning) {
  constexpr int64_t kRowsPerSample = 256;
  constexpr int64_t kMostSamples = 32;
  // Slices lose what is computed once for a dictionary, so batches may be somewhat too large.
  constexpr int64_t kSlack = 4;
  if (growing.empty() || batch.rows < kMostSamples) return batch.rows;

  PoolVector<uint32_t> rows(std::min(CeilDiv(batch.rows, kRowsPerSample), kMostSamples));
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = ShareBegin(batch.rows, rows.size(), i + 1) - 1;
  Batch sample{std::ssize(rows), std::vector<Column>(batch.columns.size())};
  for (const int column : ColumnsOf(growing)) {
    sample.columns[column] = Take(batch.columns[column], rows);
  }
  try {
    const Extent made{sample.rows, Evaluate(growing, sample).ByteSize()};
    if (made.bytes / made.rows * batch.rows <= kSlack * tuning.batch_bytes) return batch.rows;
    return RowsPerBatch(made, batch.rows, tuning);
  } catch (const Error&) {
    return CeilDiv(batch.rows, sample.rows);  // The first row that fails is the one to report.
  }
}

class ProjectSource final : public Transform {
 public:
  ProjectSource(const Tuning& tuning, std::unique_ptr<Source> rows, Exprs exprs, SchemaPtr output)
      : Transform(std::move(rows), std::move(output)), tuning_(tuning), exprs_(std::move(exprs)) {
    has_exact_rows_ = input().has_exact_rows();
    const double row_bytes = RowBytes(*schema(), input());
    for (Extent& split : splits_) split.bytes = std::llround(split.rows * row_bytes);
    for (std::vector<int> keys : input().hashed_by()) {
      std::ranges::transform(keys, keys.begin(), [&](int key) { return PlaceOf(key); });
      if (!std::ranges::contains(keys, exprs_.size())) hashed_by_.push_back(std::move(keys));
    }
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    Exprs wanted(columns.size());
    std::ranges::transform(columns, wanted.begin(), [&](int column) { return exprs_[column]; });
    const auto growing = wanted | std::views::filter(MayGrow) | std::ranges::to<Exprs>();
    ReadInPlace(input(), split, ColumnsOf(wanted), [&](const Batch& batch) {
      const int64_t step = RowsThatFit(growing, batch, tuning_);
      if (step == batch.rows) return sink(Evaluate(wanted, batch));
      for (int64_t begin = 0; begin < batch.rows; begin += step) {
        sink(Evaluate(wanted, batch.Slice(begin, std::min(step, batch.rows - begin))));
      }
    });
  }

 private:
  /// Where an input column is passed on; past the last place if it is not.
  int PlaceOf(int column) const {
    const auto passes_on = [&](const ExprPtr& expr) {
      return expr->kind == Expr::kColumn && expr->index == column;
    };
    return std::ranges::find_if(exprs_, passes_on) - exprs_.begin();
  }

  const Tuning& tuning_;
  Exprs exprs_;
};

class NumberedSource final : public Transform {
 public:
  NumberedSource(std::unique_ptr<Source> rows, std::vector<int64_t> first_rows, SchemaPtr output)
      : Transform(std::move(rows), std::move(output)), first_rows_(std::move(first_rows)) {
    hashed_by_ = input().hashed_by();
    has_exact_rows_ = !first_rows_.empty();
    const double row_bytes = RowBytes(*schema(), input());
    for (size_t i = 0; i + 1 < first_rows_.size(); ++i) {
      const int64_t count = first_rows_[i + 1] - first_rows_[i];
      splits_[i] = {count, std::llround(count * row_bytes)};
    }
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    std::vector<int> needed(columns.begin(), columns.end());
    std::erase(needed, input().schema()->num_fields());
    int64_t next = first_rows_.empty() ? 0 : first_rows_[split];
    ReadInPlace(input(), split, std::move(needed), [&](Batch batch) {
      const Column& numbers = batch.columns.emplace_back(Column::Fixed(sizeof(next), batch.rows));
      std::iota(numbers.as<int64_t>(), numbers.as<int64_t>() + batch.rows, next);
      next += batch.rows;
      sink(batch.Select(columns));
    });
  }

 private:
  std::vector<int64_t> first_rows_;  // Empty if the plan is only explained.
};

}  // namespace

void ReadInPlace(const Source& source, int split, std::vector<int> columns, const BatchSink& sink) {
  std::ranges::sort(columns);
  columns.erase(std::ranges::unique(columns).begin(), columns.end());
  source.Read(split, columns, [&](Batch read) {
    Batch batch{read.rows, std::vector<Column>(source.schema()->num_fields())};
    for (size_t i = 0; i < columns.size(); ++i) {
      batch.columns[columns[i]] = std::move(read.columns[i]);
    }
    sink(std::move(batch));
  });
}

std::vector<int64_t> FirstRowNumbers(RankContext& context, const Source& source) {
  std::vector<int64_t> numbers(source.splits().size() + 1);
  if (source.has_exact_rows()) {
    std::ranges::transform(source.splits(), numbers.begin(), &Extent::rows);
  } else {
    context.ForEachTask(source.splits().size(), [&](int64_t split) {
      source.Read(split, {}, [&](const Batch& batch) {
        context.comm.ThrowIfStopped();
        numbers[split] += batch.rows;
      });
    });
  }
  const int64_t before = context.comm.PrefixSum(std::reduce(numbers.begin(), numbers.end())).before;
  std::exclusive_scan(numbers.begin(), numbers.end(), numbers.begin(), before);
  return numbers;
}

Pipeline Lower(Stages& stages, const ProjectNode& node, const Plan& plan) {
  Pipeline pipeline = Lower(stages, *node.input);
  pipeline.source = std::make_unique<ProjectSource>(
      stages.context().tuning, std::move(pipeline.source), node.columns, plan.schema);
  const auto computes = [](const ExprPtr& expr) { return expr->kind == Expr::kCall; };
  if (std::ranges::any_of(node.columns, computes)) pipeline.name += " > project";
  return pipeline;
}

Pipeline Lower(Stages& stages, const NumberRowsNode& node, const Plan& plan) {
  Pipeline pipeline = Lower(stages, *node.input);
  std::vector<int64_t> first_rows;
  stages.End(pipeline, "count rows",
             [&] { first_rows = FirstRowNumbers(stages.context(), *pipeline.source); });
  pipeline.source = std::make_unique<NumberedSource>(std::move(pipeline.source),
                                                     std::move(first_rows), plan.schema);
  pipeline.name += " > number rows";
  return pipeline;
}

}  // namespace riffle
