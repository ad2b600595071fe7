#pragma once

#include <tuple>
#include <utility>

#include <arrow/type_fwd.h>

#include "columns/take.h"
#include "expr/aggregate/accumulator.h"
#include "expr/window/sliding_frame.h"

// Makes an accumulator from a rule for merging states of fixed size. A rule has:
//
//   State      a tuple of numbers
//   kNoRows    the state that changes nothing
//   kOneRow    the state of one row, whose first kInputs members the inputs replace; if any is left
//   Merge(State& state, const State& later)
//
// It may also have:
//
//   Input      the type of its inputs, if that is narrower than their members
//   kIsSparse  if Merge seldom touches any member but the first; it then gets references to them
//
// The first state column is NULL for a group without rows. A rule without inputs counts rows.

namespace riffle {

template <class Rule, class = std::make_index_sequence<std::tuple_size_v<typename Rule::State>>>
class FoldAccumulator;

template <class Rule, size_t... kMember>
class FoldAccumulator<Rule, std::index_sequence<kMember...>> final : public Accumulator {
 public:
  static std::vector<TypePtr> StateTypes() { return {TypeFor<Member<kMember>>()...}; }

  void Grow(int64_t groups) override {
    if constexpr (kIsSparse) {
      (get<kMember>(arrays_).resize(groups, get<kMember>(Rule::kNoRows)), ...);
    } else {
      get<0>(arrays_).resize(groups, Rule::kNoRows);
    }
    if (kTracksRows) has_rows_.resize(groups, 0);
  }

  void Update(const Batch& inputs, const Membership& membership) override {
    const Reader<Rule::kInputs, true> reader(inputs);
    if constexpr (Rule::kInputs == 0) {
      if (reader.valid == nullptr && 4 * size() <= membership.groups.size()) {
        const Rows sizes = membership.Sizes(size());
        for (size_t i = 0; i < sizes.size(); ++i) Rule::Merge(get<0>(arrays_)[i], {sizes[i]});
        return;
      }
    }
    Fold(reader, membership);
  }

  void Merge(const Batch& states, const Membership& membership) override {
    Fold(Reader<kMembers>(states), membership);
  }

  Batch States() const override {
    return Write(size(), [state_of = StatesIn(arrays_), has_rows = has_rows_.data()](int64_t i) {
      return Cell{state_of(i), kTracksRows && has_rows[i] != 0};
    });
  }

  int64_t ByteSize() const override {
    const auto sum = [](const auto&... all) { return ((all.capacity() * sizeof(all[0])) + ...); };
    return std::apply(sum, arrays_) + has_rows_.capacity();
  }

  Batch StatesOfRows(const Batch& inputs) const override {
    Batch states{inputs.rows, {ColumnOfRows<kMember>(inputs)...}};
    if (const uint8_t* valid = Reader<0>(inputs).valid; valid != nullptr && !kTracksRows) {
      std::copy_n(valid, inputs.rows, states.columns[0].as<Member<0>>());
    }
    return states;
  }

  std::optional<Batch> FrameStates(const Batch& states, Rows begins, Rows ends) const override {
    const auto add = [](Cell& cell, const Cell& later) {
      if (kTracksRows && !later.has_rows) return;
      Rule::Merge(cell.state, later.state);
      cell.has_rows = true;
    };
    const auto cell_at = [&add, reader = Reader<kMembers>(states)](uint32_t row) {
      Cell cell;
      if (reader.valid == nullptr || reader.valid[row] != 0) add(cell, {reader.At(row), true});
      return cell;
    };
    SlidingFrame frame(cell_at, add);
    return Write(std::ssize(begins), [&](int64_t i) { return frame.MoveTo(begins[i], ends[i]); });
  }

 private:
  using State = Rule::State;
  template <size_t kIndex>
  using Member = std::tuple_element_t<kIndex, State>;
  static constexpr size_t kMembers = sizeof...(kMember);
  static constexpr bool kTracksRows = Rule::kInputs > 0;
  static constexpr bool kIsSparse = requires { Rule::kIsSparse; };
  static constexpr bool kWidens = requires { typename Rule::Input; };

  /// The members of a sparse state lie apart, so that the cache holds more of the first.
  using Arrays = std::conditional_t<kIsSparse, std::tuple<PoolVector<Member<kMember>>...>,
                                    std::tuple<PoolVector<State>>>;

  struct Cell {
    State state = Rule::kNoRows;
    bool has_rows = false;
  };

  /// Reads states whose first kGiven members are in columns.
  template <size_t kGiven, bool kAreInputs = false>
  struct Reader {
    explicit Reader(const Batch& batch)
        : valid(batch.columns.empty() ? nullptr : batch.columns[0].valid()),
          values{(kMember < kGiven ? batch.columns[kMember].values.data() : nullptr)...} {}

    State At(size_t row) const { return {MemberAt<kMember>(row)...}; }

    template <size_t kIndex>
    Member<kIndex> MemberAt(size_t row) const {
      if constexpr (kIndex >= kGiven) {
        return get<kIndex>(Rule::kOneRow);
      } else if constexpr (kAreInputs && kWidens) {
        return Load<typename Rule::Input>(values[kIndex] + row * sizeof(typename Rule::Input));
      } else {
        return Load<Member<kIndex>>(values[kIndex] + row * sizeof(Member<kIndex>));
      }
    }

    const uint8_t* valid;
    std::array<const char*, kMembers> values;
  };

  size_t size() const { return get<0>(arrays_).size(); }

  /// A function that refers to the state of a group.
  static auto StatesIn(auto& arrays) {
    if constexpr (kIsSparse) {
      return [members = std::tuple(get<kMember>(arrays).data()...)](size_t group) {
        return std::tie(get<kMember>(members)[group]...);
      };
    } else {
      return [states = get<0>(arrays).data()](size_t group) -> auto& { return states[group]; };
    }
  }

  template <class T>
  static TypePtr TypeFor() {
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? arrow::float32() : arrow::float64();
    if (sizeof(T) == 16) return arrow::decimal128(38, 0);
    if (sizeof(T) >= 4) return sizeof(T) == 4 ? arrow::int32() : arrow::int64();
    return sizeof(T) == 1 ? arrow::int8() : arrow::int16();
  }

  template <size_t kIndex>
  static Column ColumnOfRows(const Batch& inputs) {
    if (kIndex < Rule::kInputs && !kWidens) return inputs.columns[kIndex];
    Column column = Column::Fixed(sizeof(Member<kIndex>), inputs.rows);
    if (kIndex < Rule::kInputs) column.validity = inputs.columns[kIndex].validity;
    const Reader<Rule::kInputs, true> reader(inputs);
    for (size_t row = 0; auto& member : std::span(column.as<Member<kIndex>>(), inputs.rows)) {
      member = reader.template MemberAt<kIndex>(row++);
    }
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
      ((get<kMember>(out)[row] = get<kMember>(cell.state)), ...);
      if constexpr (kTracksRows) valid[row] = cell.has_rows;
    }
    if (validity.view().contains('\0')) states.columns[0].validity = validity;
    return states;
  }

  template <class AnyReader>
  void Fold(const AnyReader& reader, const Membership& membership) {
    const Rows groups = membership.groups;
    if (reader.valid == nullptr) {
      FoldScattered(reader, groups.data(), groups.size(), [](size_t i) { return i; });
      FoldGathered(reader, membership.gathered, [](size_t) { return true; });
      return;
    }
    // A branch on scattered NULLs would be mispredicted all the time.
    const auto rows = RowsWhere({reinterpret_cast<const char*>(reader.valid), groups.size()}, 1);
    FoldScattered(reader, groups.data(), rows.size(),
                  [listed = rows.data()](size_t i) { return listed[i]; });
    FoldGathered(reader, membership.gathered,
                 [valid = reader.valid](size_t row) { return valid[row] != 0; });
  }

  /// Adds the rows from row_at(0) to row_at(count - 1).
  template <class AnyReader, class RowAt>
  void FoldScattered(const AnyReader reader, const uint32_t* groups, size_t count, RowAt row_at) {
    constexpr size_t kCachedBytes = 256 << 10;
    constexpr size_t kRowsAhead = 48;
    const auto state_of = StatesIn(arrays_);
    const auto add = [&](size_t row) { Rule::Merge(state_of(groups[row]), reader.At(row)); };
    size_t next = 0;
    if (size() * sizeof(get<0>(arrays_)[0]) > kCachedBytes) {
      for (; next + kRowsAhead < count; ++next) {
        __builtin_prefetch(&get<0>(state_of(groups[row_at(next + kRowsAhead)])));
        add(row_at(next));
      }
    }
#pragma GCC unroll 4
    for (; next < count; ++next) add(row_at(next));

    first_without_rows_ = std::string_view(has_rows_.data(), has_rows_.size())
                              .find('\0', std::exchange(first_without_rows_, 0));
    if (first_without_rows_ == std::string_view::npos) {
      first_without_rows_ = has_rows_.size();
      return;
    }
    char* const has_rows = has_rows_.data();
    for (size_t i = 0; i < count; ++i) has_rows[groups[row_at(i)]] = 1;
  }

  template <class AnyReader, class HasValue>
  void FoldGathered(const AnyReader reader, const Grouping& gathered, HasValue has_value) {
    const auto state_of = StatesIn(arrays_);
    for (const Grouping::Group& group : gathered.groups) {
      Cell cell{state_of(group.partition)};
      for (const uint32_t row : gathered.RowsOf(group)) {
        if (!has_value(row)) continue;
        Rule::Merge(cell.state, reader.At(row));
        cell.has_rows = true;
      }
      state_of(group.partition) = cell.state;
      if (kTracksRows && cell.has_rows) has_rows_[group.partition] = 1;
    }
  }

  Arrays arrays_;
  PoolVector<char> has_rows_;
  size_t first_without_rows_ = 0;  // Or some group before it.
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
