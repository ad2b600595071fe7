#pragma once

#include <tuple>
#include <utility>

#include <arrow/type_fwd.h>

#include "expr/aggregate/accumulator.h"
#include "expr/window/sliding_frame.h"

// Makes an accumulator from a rule for merging states of fixed size. A rule has:
//
//   State      a tuple of numbers
//   kNoRows    the state that changes nothing
//   kOneRow    the state of one row, whose first kInputs members the inputs replace
//   Merge(State& state, const State& later)
//
// The first state column is NULL for a group without rows, unless the rule takes no inputs.

namespace riffle {

template <class Rule, class = std::make_index_sequence<std::tuple_size_v<typename Rule::State>>>
class FoldAccumulator;

template <class Rule, size_t... kMember>
class FoldAccumulator<Rule, std::index_sequence<kMember...>> final : public Accumulator {
 public:
  static std::vector<TypePtr> StateTypes() { return {TypeFor<Member<kMember>>()...}; }

  void Grow(int64_t groups) override { cells_.resize(groups, Cell{}); }

  void Update(const Batch& inputs, const Membership& membership) override {
    Fold(Reader<Rule::kInputs>(inputs), membership);
  }

  void Merge(const Batch& states, const Membership& membership) override {
    Fold(Reader<kMembers>(states), membership);
  }

  Batch States() const override {
    return Write(std::ssize(cells_), [cells = cells_.data()](int64_t i) { return cells[i]; });
  }

  int64_t ByteSize() const override { return cells_.capacity() * sizeof(Cell); }

  Batch StatesOfRows(const Batch& inputs) const override {
    Batch states{inputs.rows, {ColumnOfRows<kMember>(inputs)...}};
    if (const uint8_t* valid = Reader<0>(inputs).valid; valid != nullptr && !kTracksRows) {
      std::copy_n(valid, inputs.rows, states.columns[0].as<Member<0>>());
    }
    return states;
  }

  std::optional<Batch> FrameStates(const Batch& states, Rows begins, Rows ends) const override {
    const auto cell_at = [reader = Reader<kMembers>(states)](uint32_t row) {
      Cell cell;
      if (reader.valid == nullptr || reader.valid[row] != 0) cell.Add(reader.At(row));
      return cell;
    };
    SlidingFrame frame(cell_at, [](Cell& cell, const Cell& later) {
      if constexpr (kTracksRows) {
        if (!later.has_rows) return;
      }
      cell.Add(later.state);
    });
    return Write(std::ssize(begins), [&](int64_t i) { return frame.MoveTo(begins[i], ends[i]); });
  }

 private:
  using State = Rule::State;
  template <size_t kIndex>
  using Member = std::tuple_element_t<kIndex, State>;
  static constexpr size_t kMembers = sizeof...(kMember);
  static constexpr bool kTracksRows = Rule::kInputs > 0;

  struct Untracked {};
  struct Cell {
    void Add(const State& later) {
      Rule::Merge(state, later);
      if constexpr (kTracksRows) has_rows = true;
    }

    State state = Rule::kNoRows;
    [[no_unique_address]] std::conditional_t<kTracksRows, bool, Untracked> has_rows{};
  };

  /// Reads states whose first kGiven members are in columns.
  template <size_t kGiven>
  struct Reader {
    explicit Reader(const Batch& batch)
        : valid(batch.columns.empty() ? nullptr : batch.columns[0].valid()),
          values{(kMember < kGiven ? batch.columns[kMember].values.data() : nullptr)...} {}

    State At(size_t row) const {
      return {(kMember < kGiven
                   ? Load<Member<kMember>>(values[kMember] + row * sizeof(Member<kMember>))
                   : std::get<kMember>(Rule::kOneRow))...};
    }

    const uint8_t* valid;
    std::array<const char*, kMembers> values;
  };

  template <class T>
  static TypePtr TypeFor() {
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? arrow::float32() : arrow::float64();
    if (sizeof(T) == 16) return arrow::decimal128(38, 0);
    if (sizeof(T) >= 4) return sizeof(T) == 4 ? arrow::int32() : arrow::int64();
    return sizeof(T) == 1 ? arrow::int8() : arrow::int16();
  }

  template <size_t kIndex>
  static Column ColumnOfRows(const Batch& inputs) {
    if (kIndex < Rule::kInputs) return inputs.columns[kIndex];
    Column column = Column::Fixed(sizeof(Member<kIndex>), inputs.rows);
    std::fill_n(column.as<Member<kIndex>>(), inputs.rows, std::get<kIndex>(Rule::kOneRow));
    return column;
  }

  template <class CellAt>
  static Batch Write(int64_t rows, CellAt cell_at) {
    Batch states{rows, {Column::Fixed(sizeof(Member<kMember>), rows)...}};
    const std::tuple out{states.columns[kMember].template as<Member<kMember>>()...};
    const Buffer validity = Buffer::Allocate(kTracksRows ? rows : 0);
    char* const valid = validity.data();
    for (int64_t row = 0; row < rows; ++row) {
      const Cell cell = cell_at(row);
      ((std::get<kMember>(out)[row] = std::get<kMember>(cell.state)), ...);
      if constexpr (kTracksRows) valid[row] = cell.has_rows;
    }
    if (validity.view().find('\0') != std::string_view::npos) states.columns[0].validity = validity;
    return states;
  }

  template <size_t kGiven>
  void Fold(const Reader<kGiven> reader, const Membership& membership) {
    constexpr size_t kCachedBytes = 512 << 10;
    constexpr size_t kRowsAhead = 48;
    const auto fold = [&](const auto has_value) {
      Cell* const cells = cells_.data();
      const Rows groups = membership.groups;
      size_t next = 0;
      if (cells_.size() * sizeof(Cell) > kCachedBytes) {
        for (; next + kRowsAhead < groups.size(); ++next) {
          __builtin_prefetch(&cells[groups[next + kRowsAhead]]);
          if (has_value(next)) cells[groups[next]].Add(reader.At(next));
        }
      }
      for (; next < groups.size(); ++next) {
        if (has_value(next)) cells[groups[next]].Add(reader.At(next));
      }
      for (const Grouping::Group& group : membership.gathered.groups) {
        Cell cell = cells[group.partition];
        for (const uint32_t row : membership.gathered.RowsOf(group)) {
          if (has_value(row)) cell.Add(reader.At(row));
        }
        cells[group.partition] = cell;
      }
    };
    if (reader.valid == nullptr) return fold([](size_t) { return true; });
    fold([valid = reader.valid](size_t row) { return valid[row] != 0; });
  }

  PoolVector<Cell> cells_;
};

template <class Rule>
Part FoldPart(std::string kind, Exprs inputs) {
  return {std::move(kind), std::move(inputs), FoldAccumulator<Rule>::StateTypes(),
          [] { return std::make_unique<FoldAccumulator<Rule>>(); }};
}

/// Calls `action` with a zero of the signed type that is `width` (1 to 16) bytes wide.
template <class Action>
Part WithSigned(int width, Action action) {
  if (width == 16) return action(__int128_t{});
  if (width >= 4) return width == 4 ? action(int32_t{}) : action(int64_t{});
  return width == 1 ? action(int8_t{}) : action(int16_t{});
}

}  // namespace riffle
