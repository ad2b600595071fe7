#include "exec/join/join_output.h"

#include <arrow/type.h>

#include "columns/arrow_bridge.h"
#include "columns/take.h"
#include "io/table_file.h"

namespace riffle {
namespace {

Column Selected(const JoinOutput::Selection& selection, int column) {
  const auto& [batch, rows, ascends] = selection;
  const bool has_no_gap = ascends && rows.back() - rows.front() + 1 == rows.size();
  // A slice keeps its whole column alive.
  if (has_no_gap && 4 * std::ssize(rows) >= batch->rows) {
    return batch->columns[column].Slice(rows.front(), rows.size());
  }
  return Take(batch->columns[column], rows);
}

}  // namespace

void JoinOutput::EmitPairs(const BySide<Selection>& sides) const {
  if (role_columns_[kLeft] < 0 || role_columns_[kRight] < 0) return Emit(sides);
  const auto is_guest = [&](Side side, size_t pair) {
    return sides[side].batch->columns[role_columns_[side]].as<Role>()[sides[side].rows[pair]] ==
           kGuest;
  };
  BySide<PoolVector<uint32_t>> kept;
  for (size_t pair = 0; pair < sides[kLeft].rows.size(); ++pair) {
    if (is_guest(kLeft, pair) && is_guest(kRight, pair)) continue;
    for (const Side side : kSides) kept[side].push_back(sides[side].rows[pair]);
  }
  Emit({Selection{sides[kLeft].batch, kept[kLeft]}, Selection{sides[kRight].batch, kept[kRight]}});
}

void JoinOutput::Emit(const BySide<Selection>& sides, const Buffer& marks) const {
  Batch batch{std::ssize(sides[sides[kLeft].batch != nullptr ? kLeft : kRight].rows), {}};
  if (batch.rows == 0) return;
  for (const int index : columns_) {
    const JoinSpec::Output& from = spec_.outputs[index];
    const TypePtr& type = spec_.schema->field(index)->type();
    const Side side = from[kLeft] >= 0 && sides[kLeft].batch != nullptr ? kLeft : kRight;
    if (from[side] >= 0 && sides[side].batch != nullptr) {
      batch.columns.push_back(Cast(Selected(sides[side], from[side]),
                                   spec_.inputs[side]->field(from[side])->type(), type));
    } else if (spec_.marks) {
      batch.columns.push_back({.width = 1, .size = batch.rows, .values = marks});
    } else {
      batch.columns.push_back(Column::AllNull(TypeOf(*type), batch.rows));
    }
  }
  sink_(std::move(batch));
}

void JoinOutput::EmitAlone(const JoinRules& rules, Side side, const Batch& batch,
                           const Buffer& matched) const {
  if (!rules.KeepsAlone(side)) return;
  const bool keeps_all = rules.matched[side] && rules.unmatched[side];
  PoolVector<uint32_t> rows =
      keeps_all ? FirstRows(batch.rows) : RowsWhere(matched.view(), rules.matched[side] ? 1 : 0);
  if (role_columns_[side] >= 0) {
    const Role* roles = batch.columns[role_columns_[side]].as<Role>();
    std::erase_if(rows, [roles](uint32_t row) { return roles[row] != kSole; });
  }
  if (rows.empty()) return;
  int64_t row_bytes = batch.ByteSize() / batch.rows;
  for (const ColumnType& type : TypesOf(*spec_.inputs[Other(side)])) {
    row_bytes += rules.pairs ? type.width : 0;
  }
  const size_t step = RowsPerBatch({1, row_bytes}, rows.size(), tuning_);
  for (size_t begin = 0; begin < rows.size(); begin += step) {
    BySide<Selection> sides;
    sides[side] = {&batch, Rows(rows).subspan(begin, std::min(step, rows.size() - begin)), true};
    const Buffer marks = Buffer::Allocate(keeps_all ? sides[side].rows.size() : 0);
    if (keeps_all) Gather(matched.data(), 1, sides[side].rows, marks.data());
    Emit(sides, marks);
  }
}

}  // namespace riffle
