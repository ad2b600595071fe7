#include "exec/join/prepared_join.h"

#include <set>

#include <arrow/type.h>

#include "columns/arrow_bridge.h"
#include "columns/take.h"
#include "kernels/interval_index.h"

namespace riffle {
namespace {

/// Gives all NULLs one value, and forgets that they are NULL.
Column Blanked(const Column& column) {
  if (!column.validity) return column;
  Column blanked = Decoded(column);
  blanked.values = Buffer::CopyOf(blanked.values.view());
  for (const uint32_t row : RowsWhere(std::exchange(blanked.validity, {}).view(), 0)) {
    if (blanked.layout == Column::kText) {
      blanked.texts()[row] = EmptyText();
    } else {
      std::memset(blanked.values.data() + size_t{row} * blanked.width, 0, blanked.width);
    }
  }
  return blanked;
}

}  // namespace

PreparedJoin::PreparedJoin(JoinSpec spec)
    : JoinSpec(std::move(spec)), rules(JoinRules::Of(type)), range(RangeTerms::Find(*this)) {
  rules.unmatched[kLeft] |= marks;
}

std::vector<int> PreparedJoin::NeededColumns(Side side, std::span<const int> wanted_outputs) const {
  std::set<int> needed;
  for (const Key& key : keys) needed.insert(key.columns[side]);
  for (const int output : wanted_outputs) needed.insert(outputs[output][side]);
  const int left_width = inputs[kLeft]->num_fields();
  for (const int column : condition ? ColumnsOf(Exprs{condition}) : std::vector<int>()) {
    if ((column < left_width) == (side == kLeft)) needed.insert(column - side * left_width);
  }
  needed.erase(-1);
  return {needed.begin(), needed.end()};
}

Batch PreparedJoin::InKeyTypes(Side side, Batch key_columns) const {
  for (size_t i = 0; i < keys.size(); ++i) {
    key_columns.columns[i] = Cast(key_columns.columns[i],
                                  inputs[side]->field(keys[i].columns[side])->type(), keys[i].type);
  }
  return key_columns;
}

EqualityKeys PreparedJoin::KeysIn(const Batch& values) const {
  EqualityKeys result{values.rows, {}};
  for (size_t i = 0; i < keys.size(); ++i) {
    Column& column = result.columns.emplace_back(values.columns[i], keys[i].type).values;
    if (!keys[i].nulls_match) continue;
    const Column is_valid{
        .width = 1,
        .size = values.rows,
        .values = column.validity ? column.validity : Buffer::Filled(values.rows, 1)};
    column = Blanked(column);
    result.columns.emplace_back(is_valid, arrow::boolean());
  }
  return result;
}

EqualityKeys PreparedJoin::KeysOf(Side side, const Batch& batch) const {
  return KeysIn(InKeyTypes(side, batch.Select(KeyColumns(side))));
}

bool PreparedJoin::HashesAsItIs(Side side) const {
  return !keys.empty() && std::ranges::all_of(keys, [&](const Key& key) {
    return !key.nulls_match && key.type->Equals(inputs[side]->field(key.columns[side])->type());
  });
}

std::optional<std::vector<int>> PreparedJoin::OutputsOf(Side side,
                                                        std::span<const int> columns) const {
  std::vector<int> places;
  for (const int column : columns) {
    const auto output = std::ranges::find(outputs, column, [side](Output o) { return o[side]; });
    if (output == outputs.end()) return std::nullopt;
    places.push_back(output - outputs.begin());
    if (!schema->field(places.back())->type()->Equals(inputs[side]->field(column)->type())) {
      return std::nullopt;
    }
  }
  return places;
}

int64_t PreparedJoin::IndexedBytes(const Extent& side) const {
  return BuiltBytes(side) + (range ? side.rows * IntervalIndex::kBytesPerRow : 0);
}

int64_t PreparedJoin::ResultRowBytes(const BySide<Extent>& extents) const {
  int64_t bytes = 1;
  for (const Side side : kSides) {
    const int64_t columns =
        std::ranges::count_if(outputs, [side](const Output& output) { return output[side] >= 0; });
    bytes += extents[side].bytes / std::max<int64_t>(extents[side].rows, 1) * columns /
             std::max(inputs[side]->num_fields(), 1);
  }
  return bytes;
}

int64_t BuiltBytes(const Extent& side) { return side.bytes + side.rows * HashIndex::kBytesPerRow; }

Side SmallerSide(const BySide<Extent>& extents) {
  return BuiltBytes(extents[kLeft]) < BuiltBytes(extents[kRight]) ? kLeft : kRight;
}

Batch Scattered(Batch batch, std::span<const int> places, int width) {
  Batch wide{batch.rows, std::vector<Column>(width)};
  for (size_t i = 0; i < places.size(); ++i) wide.columns[places[i]] = std::move(batch.columns[i]);
  return wide;
}

}  // namespace riffle
