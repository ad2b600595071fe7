#include "exec/join/built_side.h"

#include <atomic>

#include <arrow/type.h>

#include "base/simd.h"
#include "columns/take.h"
#include "expr/evaluate.h"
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

ExprPtr WithValuesOf(const PreparedJoin& join, Side side, const Batch& one_row) {
  const int left_width = join.inputs[kLeft]->num_fields();
  return Rewrite(join.condition, [&](const ExprPtr& part) -> ExprPtr {
    if (part->kind != Expr::kColumn) return nullptr;
    const Side own = part->index < left_width ? kLeft : kRight;
    const int column = part->index - own * left_width;
    return own == side ? Literal(Decoded(one_row.columns[column]), part->type)
                       : ColumnRef(column, part->type);
  });
}

RIFFLE_SIMD int64_t CountPairs(std::span<const Match> matches) {
  int64_t pairs = 0;
  for (const Match& match : matches) pairs += match.count;
  return pairs;
}

RIFFLE_SIMD void FlagMatched(std::span<const Match> matches, char* __restrict flags) {
  for (size_t row = 0; row < matches.size(); ++row) flags[row] = matches[row].count != 0;
}

/// For matches of one row at most. The outputs need room for one more than there are.
RIFFLE_SIMD void ListSingles(std::span<const Match> matches, size_t pairs,
                             uint32_t* __restrict rows, uint32_t* __restrict entries) {
  if (pairs == matches.size()) {
    for (size_t row = 0; row < pairs; ++row) {
      rows[row] = row;
      entries[row] = matches[row].begin;
    }
    return;
  }
  for (size_t row = 0, next = 0; row < matches.size(); next += matches[row++].count) {
    rows[next] = row;
    entries[next] = matches[row].begin;
  }
}

}  // namespace

BuiltSide::BuiltSide(const RankContext& context, const PreparedJoin& join, Side side, Batch rows,
                     HashIndex::Method method, const Shares& shares)
    : context_(context),
      join_(join),
      side_(side),
      rows_(std::move(rows)),
      row_bytes_(rows_.ByteSize() / std::max<int64_t>(rows_.rows, 1)),
      index_(join, side, rows_, method, shares),
      entries_are_rows_(std::ssize(index_.entries()) == rows_.rows &&
                        std::ranges::is_sorted(index_.entries())) {
  if (rows_.rows == 1 && join.keys.empty() && join.condition) {
    one_row_condition_ = WithValuesOf(join, side, rows_);
  }
  std::ranges::transform(rows_.columns, rows_.columns.begin(), AsOwnDictionary);
}

int64_t BuiltSide::ByteSize() const { return (row_bytes_ + 1) * rows_.rows + index_.ByteSize(); }

BuiltMarks BuiltSide::NewMarks() const {
  BuiltMarks marks{Buffer::Filled(CeilDiv(rows_.rows, sizeof(uint64_t)) * sizeof(uint64_t), 0)};
  if (join_.condition && !index_.table().is_unique()) marks.skips.assign(rows_.rows, 0);
  return marks;
}

Buffer BuiltSide::Probe(const Batch& probe, const ProbeGoals& goals) const {
  context_.comm.ThrowIfStopped();
  if (rows_.rows == 1 && join_.keys.empty()) return ProbeOneRow(probe, goals);
  JoinIndex::Candidates candidates = index_.Find(probe);
  if (join_.condition) return CheckCandidates(probe, std::move(candidates), goals);

  if (goals.pairs != nullptr) EmitAllPairs(probe, candidates.matches, *goals.pairs);
  if (goals.built_marks != nullptr) MarkAll(candidates.matches, *goals.built_marks);
  if (!goals.probe_flags) return {};
  Buffer flags = Buffer::Allocate(probe.rows);
  FlagMatched(candidates.matches, flags.data());
  return flags;
}

Buffer BuiltSide::ProbeOneRow(const Batch& probe, const ProbeGoals& goals) const {
  const PoolVector<uint32_t> rows =
      one_row_condition_ ? RowsWhereTrue(*one_row_condition_, probe) : FirstRows(probe.rows);
  if (goals.pairs != nullptr) {
    EmitPairs(probe, rows, PoolVector<uint32_t>(rows.size(), 0), true, *goals.pairs);
  }
  if (goals.built_marks != nullptr && !rows.empty()) {
    std::atomic_ref(goals.built_marks->flags.data()[0]).store(1, std::memory_order_relaxed);
  }
  if (!goals.probe_flags) return {};
  Buffer flags = Buffer::Filled(probe.rows, 0);
  for (const uint32_t row : rows) flags.data()[row] = 1;
  return flags;
}

void BuiltSide::MarkAll(std::span<const Match> matches, BuiltMarks& marks) const {
  const Rows entries = index_.entries();
  char* flags = marks.flags.data();
  const auto flag = [&](uint32_t entry) { return std::atomic_ref(flags[entries[entry]]); };
  for (const auto [begin, count] : matches) {
    // A key's rows are marked together, so the first tells for all.
    if (count == 0 || flag(begin).load(std::memory_order_relaxed) != 0) continue;
    for (uint32_t i = 0; i < count; ++i) flag(begin + i).store(1, std::memory_order_relaxed);
  }
}

size_t BuiltSide::PairsPerBatch(const Batch& probe, int64_t pairs) const {
  return RowsPerBatch({1, row_bytes_ + probe.ByteSize() / probe.rows}, pairs, context_.tuning);
}

void BuiltSide::EmitPairs(const Batch& probe, Rows probe_rows, Rows built_rows, bool probe_ascends,
                          const JoinOutput& output) const {
  BySide<JoinOutput::Selection> sides;
  sides[side_] = {&rows_, built_rows};
  sides[Other(side_)] = {&probe, probe_rows, probe_ascends};
  output.EmitPairs(sides);
}

void BuiltSide::EmitAllPairs(const Batch& probe, std::span<const Match> matches,
                             const JoinOutput& output) const {
  const int64_t pairs = CountPairs(matches);
  if (pairs == 0) return;
  const size_t step = PairsPerBatch(probe, pairs);
  const Rows entries = index_.entries();
  const bool is_single =
      index_.table().is_unique() ||
      (pairs <= probe.rows && std::ranges::all_of(matches, [](Match m) { return m.count <= 1; }));
  PoolVector<uint32_t> probe_rows(is_single ? pairs + 1 : step);
  PoolVector<uint32_t> built_rows(probe_rows.size());

  if (is_single) {
    ListSingles(matches, pairs, probe_rows.data(), built_rows.data());
    for (int64_t i = 0; i < pairs && !entries_are_rows_; ++i) {
      built_rows[i] = entries[built_rows[i]];
    }
    for (int64_t begin = 0; begin < pairs; begin += step) {
      const size_t count = std::min<size_t>(step, pairs - begin);
      EmitPairs(probe, Rows(probe_rows).subspan(begin, count),
                Rows(built_rows).subspan(begin, count), true, output);
    }
    return;
  }
  size_t count = 0;
  const auto flush = [&] {
    EmitPairs(probe, Rows(probe_rows).first(count), Rows(built_rows).first(count), false, output);
    count = 0;
  };
  for (uint32_t row = 0; row < matches.size(); ++row) {
    if (matches[row].count == 0) continue;
    for (const uint32_t built_row : entries.subspan(matches[row].begin, matches[row].count)) {
      probe_rows[count] = row;
      built_rows[count] = built_row;
      if (++count == step) flush();
    }
  }
  flush();
}

}  // namespace riffle
