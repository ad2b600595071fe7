#include "exec/window/frame_bound.h"

#include <numeric>

#include <arrow/type.h>

#include "columns/civil_time.h"
#include "columns/take.h"
#include "expr/evaluate.h"
#include "expr/types.h"

namespace riffle {

using Bound = WindowFrame::Bound;

FrameBound::FrameBound(const WindowNode& node, const WindowFrame& frame, bool is_end)
    : kind_((is_end ? frame.end : frame.start).kind), by_rows_(frame.by_rows), is_end_(is_end) {
  const ExprPtr& offset = (is_end ? frame.end : frame.start).offset;
  const bool has_offset = kind_ == Bound::kPreceding || kind_ == Bound::kFollowing;
  const int sign = kind_ == Bound::kPreceding ? -1 : 1;
  if (by_rows_ && (has_offset || kind_ == Bound::kCurrentRow)) {
    shift_ = (has_offset ? sign * IntegerOf(*offset) : 0) + (is_end ? 1 : 0);
  }
  if (by_rows_ || !has_offset) return;

  order_ = node.order[0];
  edge_column_ = static_cast<int>(node.partition.size());
  const TypePtr& type = node.input->schema->field(order_.column)->type();
  const ExprPtr key = CastTo(ColumnRef(0, type), SparkType(type));
  if (IsDecimal(type)) {
    // Adding decimals of 38 digits would round them.
    target_ = key;
    added_level_ = sign * IntegerAt(offset->value, 0);
  } else {
    target_ = Call((sign < 0) == order_.descending ? "+" : "-", {key, offset});
  }
  key_ = CastTo(key, target_->type);
  // A month after late on 30 January is later than a month after early on the 31st.
  if (IsTimestamp(type) && IsYearMonthInterval(offset->type)) disorder_ = kMicrosPerDay;
}

void FrameBound::Prepare(const Directory& directory) {
  if (key_) edge_levels_ = KeyLevels(directory.edges.columns[edge_column_]);
}

std::vector<int> FrameBound::WithInputs(std::vector<int> columns) const {
  if (key_) columns.push_back(order_.column);
  return columns;
}

FrameBound::Levels FrameBound::LevelsOf(const Column& values) const {
  Levels levels(values.size);
  if (IsFloat(key_->type)) {
    PoolVector<uint64_t> words(values.size);
    KeyColumn(values, key_->type, order_).LoadWords(0, nullptr, words.size(), words.data());
    std::ranges::copy(words, levels.begin());
  } else {
    for (int64_t i = 0; i < values.size; ++i) {
      levels[i] = order_.descending ? -IntegerAt(values, i) : IntegerAt(values, i);
    }
  }
  const Int128 beyond_all = PowerOfTen(kMostDigits) + 2;
  for (const uint32_t row : RowsWhere(values.validity.view(), 0)) {
    levels[row] = order_.nulls_first ? -beyond_all : beyond_all;
  }
  return levels;
}

FrameBound::Levels FrameBound::KeyLevels(const Column& keys) const {
  return LevelsOf(Evaluate(*key_, {keys.size, {keys}}));
}

FrameBound::Levels FrameBound::Targets(const Column& keys) const {
  Levels targets = LevelsOf(Evaluate(*target_, {keys.size, {keys}}));
  const Int128 limit = PowerOfTen(kMostDigits);
  const Int128 least = -limit - std::min<Int128>(added_level_, 0);
  const Int128 greatest = limit - std::max<Int128>(added_level_, 0);
  for (int64_t i = 0; i < keys.size; ++i) {
    if (added_level_ != 0 && !keys.IsNull(i)) {
      targets[i] = std::clamp(targets[i], least, greatest) + added_level_;
    }
    targets[i] += is_end_ ? 1 : 0;
  }
  return targets;
}

int FrameBound::PieceWith(Piece::Run group, Int128 target) const {
  while (group.size() > 0) {
    const int middle = group.first + group.size() / 2;
    if (edge_levels_[2 * size_t(middle) + 1] < target) {
      group.first = middle + 1;
    } else {
      group.end = middle;
    }
  }
  return group.first;
}

Positions FrameBound::Find(const OpenPiece& open) const {
  if (kind_ == Bound::kUnboundedPreceding) return open.Begins(kNewGroup);
  if (kind_ == Bound::kUnboundedFollowing) return open.Ends(kNewGroup);
  if (by_rows_) return FindByRows(open);
  if (key_) return FindByKeys(open);
  return is_end_ ? open.Ends(kNewPeers) : open.Begins(kNewPeers);
}

Positions FrameBound::FindByRows(const OpenPiece& open) const {
  const int64_t first = open.piece().begin + *shift_;
  Positions bounds;
  if (*shift_ < 0) {
    bounds = open.Begins(kNewGroup);
    for (int64_t i = 0; i < std::ssize(bounds); ++i) bounds[i] = std::max(bounds[i], first + i);
  } else if (*shift_ > 1) {
    bounds = open.Ends(kNewGroup);
    for (int64_t i = 0; i < std::ssize(bounds); ++i) bounds[i] = std::min(bounds[i], first + i);
  } else {
    bounds.resize(open.rows.rows);
    std::ranges::iota(bounds, first);
  }
  return bounds;
}

Positions FrameBound::FindByKeys(const OpenPiece& open) const {
  const Piece& piece = open.piece();
  const Column& keys = open.rows.columns[order_.column];
  const Levels targets = Targets(keys);
  Positions bounds(keys.size);

  // A cursor in the keys of one piece, which moves little from one row to the next.
  int loaded = -1;
  Levels levels;
  int64_t cursor = 0;
  const auto seek = [&](Int128 target, int64_t begin, int64_t end) {
    cursor = std::clamp(cursor, begin, end);
    while (cursor < end && levels[cursor] < target) ++cursor;
    while (cursor > begin && levels[cursor - 1] >= target) --cursor;
    return cursor;
  };
  if (piece.group.size() == 1) {
    levels = KeyLevels(keys);
    const Positions begins = open.Begins(kNewGroup);
    const Positions ends = open.Ends(kNewGroup);
    for (int64_t i = 0; i < keys.size; ++i) {
      bounds[i] = piece.begin + seek(targets[i], begins[i] - piece.begin, ends[i] - piece.begin);
    }
    return bounds;
  }
  for (int64_t i = 0; i < keys.size; ++i) {
    const Int128 target = targets[i];
    if (loaded < 0 || target <= levels.front() || target > levels.back()) {
      const int holder = PieceWith(piece.group, target);
      if (holder == piece.group.end) {
        bounds[i] = open.directory.EndOf(piece.group);
        continue;
      }
      if (edge_levels_[2 * size_t(holder)] >= target) {
        bounds[i] = open.directory.pieces[holder].begin;
        continue;
      }
      levels = KeyLevels(open.Read(holder, {order_.column}).columns[order_.column]);
      cursor = std::ranges::lower_bound(levels, target) - levels.begin();
      loaded = holder;
    }
    bounds[i] = open.directory.pieces[loaded].begin + seek(target, 0, std::ssize(levels));
  }
  return bounds;
}

FrameBound::Reach FrameBound::ReachOf(const Directory& directory, int index) const {
  const Piece& piece = directory.pieces[index];
  const int64_t begin = directory.BeginOf(piece.group);
  const int64_t end = directory.EndOf(piece.group);
  if (kind_ == Bound::kUnboundedPreceding) return {begin, begin};
  if (kind_ == Bound::kUnboundedFollowing) return {end, end};
  if (by_rows_) {
    return {std::clamp(piece.begin + *shift_, begin, end),
            std::clamp(piece.end - 1 + *shift_, begin, end)};
  }
  if (!key_) {
    if (piece.later_peers > 0) return {piece.begin, piece.end};
    const int64_t edge = is_end_ ? directory.EndOf(piece.peers) : directory.BeginOf(piece.peers);
    return {edge, edge};
  }
  const Levels targets =
      Targets(directory.edges.columns[edge_column_].Slice(2 * int64_t{index}, 2));
  const int first = PieceWith(piece.group, targets[0] - disorder_);
  const int last = PieceWith(piece.group, targets[1] + disorder_);
  return {first == piece.group.end ? end : directory.pieces[first].begin,
          last == piece.group.end ? end : directory.pieces[last].end};
}

void FrameBound::ListCutPieces(const Directory& directory, Reach reach,
                               const WindowColumn::Need& need) const {
  for (int i = directory.PieceAt(reach.least);
       i < std::ssize(directory.pieces) && directory.pieces[i].begin < reach.greatest; ++i) {
    if (by_rows_ || directory.pieces[i].later_peers > 0) need(i);
  }
}

}  // namespace riffle
