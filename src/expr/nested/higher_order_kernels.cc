#include "expr/nested/higher_order_kernels.h"

#include <arrow/type.h>

#include "base/error.h"
#include "columns/nested_values.h"
#include "columns/packed_value.h"
#include "columns/take.h"
#include "expr/nested/nested_types.h"
#include "expr/nested/packed_kernel.h"

namespace riffle {
namespace {

/// The elements of one argument.
struct Operand : Lists {
  Operand(const Inputs& in, size_t i)
      : type(in.call.args[i]->type), validity(in.Expanded(i).validity) {
    static_cast<Lists&>(*this) = SplitPackedLists(in.Expanded(i), *ElementOf(type));
  }

  uint32_t LengthOf(size_t row) const { return offsets[row + 1] - offsets[row]; }
  Column Values() const { return Unpacked(elements, *ElementOf(type)); }

  Batch Parameters() const {
    if (IsMap(type)) return Members(elements, *ElementOf(type));
    Column indices = Column::Fixed(sizeof(int32_t), elements.size);
    for (size_t row = 0; row + 1 < offsets.size(); ++row) {
      for (uint32_t i = 0; i < LengthOf(row); ++i) indices.as<uint32_t>()[offsets[row] + i] = i;
    }
    return {elements.size, {Values(), indices}};
  }

  Column Apply(const Inputs& in, const BoundLambda& lambda) const {
    return lambda.Apply(Parameters(), in, Parents());
  }

  TypePtr type;
  Buffer validity;
};

bool Is(const Column& booleans, int64_t row, bool value) {
  return !booleans.IsNull(row) && booleans.as<bool>()[row] == value;
}

/// Two neighbouring sorted runs of one array, which are being merged.
struct Merge {
  uint32_t row;
  uint32_t left;
  uint32_t left_end;
  uint32_t right;
  uint32_t right_end;
  uint32_t out;
};

std::vector<Merge> MergesOfWidth(const Operand& lists, uint32_t width) {
  std::vector<Merge> merges;
  for (uint32_t row = 0; row + 1 < lists.offsets.size(); ++row) {
    const uint64_t end = lists.offsets[row + 1];
    for (uint64_t begin = lists.offsets[row]; begin + width < end; begin += 2 * uint64_t{width}) {
      const auto left = static_cast<uint32_t>(begin);
      const auto right_end = static_cast<uint32_t>(std::min(begin + 2 * uint64_t{width}, end));
      merges.push_back({row, left, left + width, left + width, right_end, left});
    }
  }
  return merges;
}

}  // namespace

Column Transform(const Inputs& in, const BoundLambda& lambda) {
  const Operand lists(in, 0);
  return MakeLists(lists.offsets, lists.Apply(in, lambda), *lambda.type(), lists.validity);
}

Column TransformEntries(const Inputs& in, const BoundLambda& lambda, int member) {
  const Operand maps(in, 0);
  Batch entries = PackedMembers(maps.elements, *ElementOf(maps.type));
  entries.columns[member] = Packed(maps.Apply(in, lambda), *lambda.type());
  Column result = MakePackedLists(maps.offsets, MakePackedStructs(entries), maps.validity);
  if (member == 0) CheckMapKeys(result, in.call.type);
  return result;
}

Column KeepElements(const Inputs& in, const BoundLambda& condition) {
  const Operand lists(in, 0);
  const Column holds = lists.Apply(in, condition);
  PoolVector<uint32_t> kept;
  kept.reserve(holds.size);
  PoolVector<uint32_t> offsets(in.rows + 1, 0);
  for (int64_t row = 0; row < in.rows; ++row) {
    for (uint32_t i = lists.offsets[row]; i < lists.offsets[row + 1]; ++i) {
      if (Is(holds, i, true)) kept.push_back(i);
    }
    offsets[row + 1] = kept.size();
  }
  return MakePackedLists(offsets, Take(lists.elements, kept), lists.validity);
}

Column Quantify(const Inputs& in, const BoundLambda& condition, bool decisive) {
  const Operand lists(in, 0);
  const Column values = lists.Values();
  Column result = Column::Fixed(1, in.rows);
  std::fill_n(result.as<bool>(), in.rows, !decisive);
  result.validity = Buffer::Filled(in.rows, 1);
  const auto test = [&](const Column& elements, Rows parents) {
    const Column holds = condition.Apply({elements.size, {elements}}, in, parents);
    for (size_t i = 0; i < parents.size(); ++i) {
      bool& answer = result.as<bool>()[parents[i]];
      if (answer == decisive || Is(holds, i, !decisive)) continue;
      result.valid()[parents[i]] = holds.IsNull(i) ? 0 : 1;
      if (!holds.IsNull(i)) answer = decisive;
    }
  };
  try {
    test(values, lists.Parents());
  } catch (const Error&) {
    // Spark never looks past the decisive element, so go by position to see if the error stands.
    PoolVector<uint32_t> open = FirstRows(in.rows);
    for (uint32_t position = 0; !open.empty(); ++position) {
      std::erase_if(open, [&](uint32_t row) {
        return position >= lists.LengthOf(row) || result.as<bool>()[row] == decisive;
      });
      PoolVector<uint32_t> elements(open.size());
      for (size_t i = 0; i < open.size(); ++i) elements[i] = lists.offsets[open[i]] + position;
      test(Take(values, elements), open);
    }
  }
  result.validity = BothValid(result.validity, lists.validity);
  return result;
}

Column ZipWith(const Inputs& in, const BoundLambda& lambda) {
  const std::array<Operand, 2> sides = {Operand(in, 0), Operand(in, 1)};
  const Buffer validity = BothValid(sides[0].validity, sides[1].validity);
  Lists zipped{PoolVector<uint32_t>(in.rows + 1, 0), {}};
  for (int64_t row = 0; row < in.rows; ++row) {
    const bool is_null = validity && validity.data()[row] == 0;
    const uint32_t longer = std::max(sides[0].LengthOf(row), sides[1].LengthOf(row));
    zipped.offsets[row + 1] = zipped.offsets[row] + (is_null ? 0 : longer);
  }
  Batch pairs{zipped.offsets.back(), {}};
  for (const Operand& side : sides) {
    const Column padded = Column::Text(pairs.rows, side.elements.text_owner);
    for (int64_t row = 0; row < in.rows; ++row) {
      for (uint32_t i = 0; zipped.offsets[row] + i < zipped.offsets[row + 1]; ++i) {
        padded.texts()[zipped.offsets[row] + i] =
            i < side.LengthOf(row) ? side.elements.texts()[side.offsets[row] + i] : packed::Null();
      }
    }
    pairs.columns.push_back(Unpacked(padded, *ElementOf(side.type)));
  }
  return MakeLists(zipped.offsets, lambda.Apply(pairs, in, zipped.Parents()), *lambda.type(),
                   validity);
}

// With the longest arrays first, those that have an element at some position are a prefix.
Column Reduce(const Inputs& in, const BoundLambda& merge, const BoundLambda* finish) {
  const Operand lists(in, 0);
  const Column values = lists.Values();
  PoolVector<uint32_t> rows =
      lists.validity ? RowsWhere(lists.validity.view(), 1) : FirstRows(in.rows);
  std::ranges::stable_sort(rows, std::greater(), [&](uint32_t row) { return lists.LengthOf(row); });
  Column states = Take(in.Expanded(1), rows);
  std::vector<Column> finished;  // From the last rows to the first.
  for (uint32_t position = 0; states.size > 0; ++position) {
    int64_t open = states.size;
    while (open > 0 && lists.LengthOf(rows[open - 1]) <= position) --open;
    if (open < states.size) {
      const Batch done = Batch{states.size, {states}}.Slice(open, states.size - open);
      const Rows parents = Rows(rows).subspan(open, done.rows);
      const Column results = finish != nullptr ? finish->Apply(done, in, parents) : done.columns[0];
      finished.push_back(Compacted({done.rows, {results}}).columns[0]);
    }
    if (open == 0) break;
    PoolVector<uint32_t> elements(open);
    for (int64_t i = 0; i < open; ++i) elements[i] = lists.offsets[rows[i]] + position;
    states = merge.Apply({open, {states.Slice(0, open), Take(values, elements)}}, in,
                         Rows(rows).first(open));
    // Text keeps alive all that it was made from, and that would be every earlier state.
    if (states.layout != Column::kFixed) states = Compacted({open, {Decoded(states)}}).columns[0];
  }
  std::ranges::reverse(finished);
  finished.push_back(Column::AllNull(TypeOf(*in.call.type), 1));
  PoolVector<uint32_t> places(in.rows, static_cast<uint32_t>(rows.size()));
  for (uint32_t i = 0; i < rows.size(); ++i) places[rows[i]] = i;
  return Take(Concatenate(finished), places);
}

// A merge sort in which each call of the comparator advances all merges by one element.
Column SortByComparator(const Inputs& in, const BoundLambda& comparator) {
  const Operand lists(in, 0);
  const Column values = lists.Values();
  PoolVector<uint32_t> order = FirstRows(values.size);
  for (uint32_t width = 1;; width *= 2) {
    std::vector<Merge> merges = MergesOfWidth(lists, width);
    if (merges.empty()) break;
    const PoolVector<uint32_t> runs = order;
    while (!merges.empty()) {
      PoolVector<uint32_t> lefts(merges.size());
      PoolVector<uint32_t> rights(merges.size());
      PoolVector<uint32_t> parents(merges.size());
      for (size_t i = 0; i < merges.size(); ++i) {
        lefts[i] = runs[merges[i].left];
        rights[i] = runs[merges[i].right];
        parents[i] = merges[i].row;
      }
      const Column signs = comparator.Apply(
          {std::ssize(merges), {Take(values, rights), Take(values, lefts)}}, in, parents);
      for (size_t i = 0; i < merges.size(); ++i) {
        if (signs.IsNull(i)) Fail("the comparator of array_sort gave NULL");
        Merge& m = merges[i];
        order[m.out++] = runs[signs.as<int32_t>()[i] < 0 ? m.right++ : m.left++];
        if (m.left < m.left_end && m.right < m.right_end) continue;
        while (m.left < m.left_end) order[m.out++] = runs[m.left++];
        while (m.right < m.right_end) order[m.out++] = runs[m.right++];
      }
      std::erase_if(merges, [](const Merge& m) { return m.out == m.right_end; });
    }
  }
  return MakePackedLists(lists.offsets, Take(lists.elements, order), lists.validity);
}

}  // namespace riffle
