#include "exec/join/local_join.h"

#include <atomic>

#include <arrow/type.h>

#include "columns/arrow_bridge.h"
#include "columns/take.h"
#include "io/table_file.h"

namespace riffle {
namespace {

/// Text as codes into itself, so that a row that is matched many times is not spelt out each time.
Column AsOwnDictionary(const Column& column) {
  if (column.layout != Column::kText || column.size == 0) return column;
  auto entries = std::make_shared<Column>(column);
  Column coded = Column::Coded(column.size, entries);
  coded.validity = std::exchange(entries->validity, {});
  std::ranges::copy(FirstRows(column.size), coded.codes());
  return coded;
}

}  // namespace

EqualityKeys JoinKeysIn(const JoinSpec& spec, Side side, const Batch& key_columns) {
  EqualityKeys keys{key_columns.rows, {}};
  for (const JoinSpec::Key& key : spec.keys) {
    const TypePtr& own_type = spec.inputs[side]->field(key.columns[side])->type();
    keys.columns.emplace_back(Cast(key_columns.columns[keys.columns.size()], own_type, key.type),
                              key.type);
  }
  return keys;
}

EqualityKeys JoinKeysOf(const JoinSpec& spec, Side side, const Batch& batch) {
  return JoinKeysIn(spec, side, batch.Select(spec.KeyColumns(side)));
}

int64_t BuiltBytes(const Extent& side) { return side.bytes + side.rows * HashIndex::kBytesPerRow; }

Side SmallerSide(const BySide<Extent>& extents) {
  return BuiltBytes(extents[kLeft]) < BuiltBytes(extents[kRight]) ? kLeft : kRight;
}

void JoinOutput::Emit(const BySide<Selection>& sides) const {
  Batch batch{std::ssize(sides[sides[kLeft].batch != nullptr ? kLeft : kRight].rows), {}};
  if (batch.rows == 0) return;
  for (const int index : columns_) {
    const JoinSpec::Output& from = spec_.outputs[index];
    const TypePtr& type = spec_.schema->field(index)->type();
    const Side side = from[kLeft] >= 0 && sides[kLeft].batch != nullptr ? kLeft : kRight;
    if (from[side] < 0 || sides[side].batch == nullptr) {
      batch.columns.push_back(Column::AllNull(TypeOf(*type), batch.rows));
      continue;
    }
    const Column& column = sides[side].batch->columns[from[side]];
    batch.columns.push_back(Cast(sides[side].is_whole ? column : Take(column, sides[side].rows),
                                 spec_.inputs[side]->field(from[side])->type(), type));
  }
  sink_(std::move(batch));
}

void JoinOutput::EmitAlone(const JoinRules& rules, Side side, const Batch& batch,
                           std::string_view matched, const Tuning& tuning) const {
  if (!rules.KeepsAlone(side)) return;
  const PoolVector<uint32_t> rows = RowsWhere(matched, rules.matched[side] ? 1 : 0);
  if (rows.empty()) return;
  int64_t row_bytes = batch.ByteSize() / batch.rows;
  for (const ColumnType& type : TypesOf(*spec_.inputs[Other(side)])) row_bytes += type.width;
  const size_t step = RowsPerBatch({1, row_bytes}, rows.size(), tuning);
  for (size_t begin = 0; begin < rows.size(); begin += step) {
    BySide<Selection> sides;
    sides[side] = {&batch, Rows(rows).subspan(begin, std::min(step, rows.size() - begin)),
                   step == batch.rows};
    Emit(sides);
  }
}

BuiltSide::BuiltSide(const JoinSpec& spec, Side side, Batch rows, HashIndex::Method method)
    : side_(side),
      rows_(std::move(rows)),
      bytes_per_row_(rows_.ByteSize() / std::max<int64_t>(rows_.rows, 1)),
      table_(JoinKeysOf(spec, side, rows_), method) {
  std::ranges::transform(rows_.columns, rows_.columns.begin(), AsOwnDictionary);
}

void BuiltSide::MarkMatched(std::span<const Match> matches, char* flags) const {
  const Rows rows = table_.rows();
  const auto flag = [&](uint32_t entry) { return std::atomic_ref(flags[rows[entry]]); };
  for (const auto [begin, count] : matches) {
    // A key's rows are marked together, so the first tells for all.
    if (count == 0 || flag(begin).load(std::memory_order_relaxed) != 0) continue;
    for (uint32_t i = 0; i < count; ++i) flag(begin + i).store(1, std::memory_order_relaxed);
  }
}

void BuiltSide::EmitPairs(const Batch& probe, std::span<const Match> matches, const Tuning& tuning,
                          const JoinOutput& output) const {
  int64_t pairs = 0;
  for (const Match& match : matches) pairs += match.count;
  if (pairs == 0) return;
  const size_t step =
      RowsPerBatch({1, bytes_per_row_ + probe.ByteSize() / probe.rows}, pairs, tuning);
  PoolVector<uint32_t> probe_rows(step);
  PoolVector<uint32_t> built_rows(step);
  const Rows entries = table_.rows();
  size_t count = 0;
  const auto flush = [&] {
    BySide<JoinOutput::Selection> sides;
    sides[side_] = {&rows_, Rows(built_rows).first(count)};
    sides[Other(side_)] = {&probe, Rows(probe_rows).first(count),
                           table_.is_unique() && count == probe.rows};
    output.Emit(sides);
    count = 0;
  };

  if (table_.is_unique()) {
    for (uint32_t row = 0; row < matches.size();) {
      size_t next = count;
      for (; row < matches.size() && next < step; next += matches[row++].count) {
        probe_rows[next] = row;
        built_rows[next] = matches[row].begin;
      }
      for (count = 0; count < next; ++count) built_rows[count] = entries[built_rows[count]];
      flush();
    }
    return;
  }
  for (uint32_t row = 0; row < matches.size(); ++row) {
    for (const uint32_t built_row : entries.subspan(matches[row].begin, matches[row].count)) {
      probe_rows[count] = row;
      built_rows[count] = built_row;
      if (++count == step) flush();
    }
  }
  flush();
}

Buffer MatchedFlags(std::span<const Match> matches) {
  Buffer flags = Buffer::Allocate(matches.size());
  std::ranges::transform(matches, flags.data(),
                         [](const Match& match) { return match.count != 0; });
  return flags;
}

}  // namespace riffle
