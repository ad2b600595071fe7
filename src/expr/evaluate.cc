#include "expr/evaluate.h"

#include "columns/take.h"
#include "expr/open_rows.h"

namespace riffle {
namespace {

/// The steps of an expression then pass their results on within the L2 cache.
constexpr int64_t kSliceRows = 8192;

/// Gathers a column's slices. Fixed values are copied at once, so that their memory is used again.
class SliceCollector {
 public:
  void Add(const Column& slice, int64_t first_row, int64_t all_rows) {
    if (slice.layout != Column::kFixed || slice.size == all_rows) return slices_.push_back(slice);
    if (slices_.empty()) slices_.push_back(Column::Fixed(slice.width, all_rows));
    Column& whole = slices_[0];
    std::ranges::copy(slice.values.view(), whole.values.data() + first_row * whole.width);
    if (!slice.validity) return;
    if (!whole.validity) whole.validity = Buffer::Filled(all_rows, 1);
    std::ranges::copy(slice.validity.view(), whole.validity.data() + first_row);
  }

  Column Finish() const { return Concatenate(slices_); }

 private:
  std::vector<Column> slices_;
};

bool HasSteps(const Expr& expr) {
  return std::ranges::any_of(expr.args,
                             [](const ExprPtr& arg) { return arg->kind == Expr::kCall; });
}

Batch EvaluateAll(std::span<const Expr* const> exprs, const Batch& batch) {
  Batch result{batch.rows, std::vector<Column>(exprs.size())};
  Evaluation evaluation(batch);
  std::vector<std::pair<size_t, SliceCollector>> computed;
  int64_t slice_rows = batch.rows;
  for (size_t i = 0; i < exprs.size(); ++i) {
    const Expr& expr = *exprs[i];
    if (batch.rows == 0) {
      result.columns[i] = Batch::Empty(std::array{TypeOf(*expr.type)}).columns[0];
    } else if (expr.kind == Expr::kColumn) {
      result.columns[i] = batch.columns[expr.index];
    } else if (expr.kind == Expr::kLiteral) {
      result.columns[i] = Broadcast(expr.value, batch.rows);
    } else {
      evaluation.Add(expr);
      computed.emplace_back(i, SliceCollector());
      if (HasSteps(expr) && batch.rows > 2 * kSliceRows) slice_rows = kSliceRows;
    }
  }
  for (int64_t first = 0; first < batch.rows; first += slice_rows) {
    Scope scope(evaluation, first, std::min(slice_rows, batch.rows - first));
    for (auto& [i, slices] : computed) {
      slices.Add(Broadcast(scope.Get(*exprs[i]), scope.rows()), first, batch.rows);
    }
  }
  for (const auto& [i, slices] : computed) result.columns[i] = slices.Finish();
  return result;
}

void ApplyTerms(const Expr& condition, OpenRows& open) {
  if (!IsCall(condition, "and")) return open.Apply(condition);
  for (const ExprPtr& term : condition.args) ApplyTerms(*term, open);
}

}  // namespace

Column Evaluate(const Expr& expr, const Batch& batch) {
  return EvaluateAll(std::array{&expr}, batch).columns[0];
}

Batch Evaluate(const Exprs& exprs, const Batch& batch) {
  std::vector<const Expr*> plain;
  plain.reserve(exprs.size());
  for (const ExprPtr& expr : exprs) plain.push_back(expr.get());
  return EvaluateAll(plain, batch);
}

PoolVector<uint32_t> RowsWhereTrue(const Expr& condition, const Batch& batch) {
  Evaluation evaluation(batch);
  evaluation.Add(condition);
  PoolVector<uint32_t> all;
  for (int64_t first = 0; first < batch.rows; first += 2 * kSliceRows) {
    Scope scope(evaluation, first, std::min(2 * kSliceRows, batch.rows - first));
    OpenRows open(scope, /*decisive=*/false, /*null_decides=*/true);
    ApplyTerms(condition, open);
    PoolVector<uint32_t> rows = open.TakeList();
    if (scope.rows() == batch.rows) return rows;
    all.reserve(batch.rows);
    const size_t before = all.size();
    all.resize(before + rows.size());
    std::ranges::transform(
        rows, all.begin() + before,
        [offset = static_cast<uint32_t>(first)](uint32_t row) { return row + offset; });
  }
  return all;
}

}  // namespace riffle
