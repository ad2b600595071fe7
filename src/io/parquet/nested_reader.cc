#include "io/parquet/nested_reader.h"

#include <arrow/type.h>
#include <parquet/arrow/schema.h>

#include "base/error.h"
#include "columns/nested_values.h"
#include "columns/take.h"

namespace riffle {
namespace {

using parquet::arrow::SchemaField;

/// The values of one field, as the levels of a leaf below it show them.
struct Outline {
  Outline(const Levels& levels, const SchemaField& field, bool is_list)
      : offsets(levels.size() + 1), validity(Buffer::Allocate(levels.size())) {
    // The levels that Arrow gives a list are those of one that has elements.
    const uint32_t depth = field.level_info.rep_level;
    const uint32_t filled = field.level_info.def_level;
    const uint32_t reached = field.level_info.repeated_ancestor_def_level;
    const uint32_t own = is_list ? 1 : 0;
    const uint32_t* repetitions = levels.repetition.data();
    const uint32_t* definitions = levels.definition.data();
    uint32_t* offset = offsets.data();
    char* valid = validity.data();
    size_t count = 0;
    uint32_t elements = 0;
    for (size_t slot = 0, slots = levels.size(); slot < slots; ++slot) {
      const uint32_t repetition = repetitions[slot];
      const uint32_t definition = definitions[slot];
      offset[count] = elements;
      valid[count] = definition + own >= filled;
      count += (definition >= reached) & (repetition + own <= depth);
      elements += (definition >= filled) & (repetition <= depth);
    }
    offset[count] = elements;
    offsets.resize(count + 1);
    const bool has_nulls = std::string_view(valid, count).contains('\0');
    validity = has_nulls ? validity.Slice(0, count) : Buffer();
  }

  int64_t size() const { return std::ssize(offsets) - 1; }

  PoolVector<uint32_t> offsets;  ///< Into the elements of a list, or the values of a leaf.
  Buffer validity;
};

/// Takes the field's leaves off the front of `leaves`.
Column Assemble(const SchemaField& field, const arrow::DataType& logical, int64_t rows,
                std::span<const LeafSlots>& leaves) {
  const arrow::DataType& type = StorageOf(logical);
  const bool is_struct = type.id() == arrow::Type::STRUCT;
  const Outline outline(leaves[0].levels, field, !field.is_leaf() && !is_struct);
  if (outline.size() != rows) Fail("its parts disagree on how many values there are");
  if (field.is_leaf()) {
    const Column& values = std::exchange(leaves, leaves.subspan(1))[0].values;
    if (values.size != outline.offsets.back()) Fail("its levels are damaged");
    if (values.size == 0) return Column::AllNull(TypeOf(type), rows);
    return outline.validity ? SpreadOverRows(values, outline.validity) : values;
  }
  if (!is_struct) {
    const arrow::DataType& element = *type.field(0)->type();
    const Column elements = Assemble(field.children[0], element, outline.offsets.back(), leaves);
    return MakeLists(outline.offsets, elements, element, outline.validity);
  }
  Batch members{rows, {}};
  for (int i = 0; i < type.num_fields(); ++i) {
    members.columns.push_back(Assemble(field.children[i], *type.field(i)->type(), rows, leaves));
  }
  return MakeStructs(members, type, outline.validity);
}

}  // namespace

NestedReader::NestedReader(const SchemaField& stored, const arrow::DataType& type,
                           std::vector<ChunkReader> leaves)
    : stored_(stored), type_(type) {
  for (ChunkReader& leaf : leaves) leaves_.push_back({std::move(leaf)});
}

template <class Visit>
void NestedReader::Cursor::Pass(int64_t rows, const Visit& visit) {
  while (slot < page.levels.size() || reader.has_more_pages()) {
    if (slot == page.levels.size()) {
      page = {};
      page = reader.ReadLeveledPage();
      slot = value = 0;
    }
    const Rows repetition = Rows(page.levels.repetition).subspan(slot);
    size_t slots = 0;
    while (slots < repetition.size() && rows >= (repetition[slots] == 0)) {
      rows -= repetition[slots++] == 0;
    }
    const Rows definition = Rows(page.levels.definition).subspan(slot, slots);
    const int64_t values = std::ranges::count(definition, reader.most_definition());
    visit(repetition.first(slots), definition, page.values.Slice(value, values));
    slot += slots;
    value += values;
    if (slots < repetition.size()) break;
  }
  if (rows > 0) Fail("it has fewer values than its row group has rows");
}

LeafSlots NestedReader::Cursor::Take(int64_t rows) {
  LeafSlots taken;
  std::vector<Column> pieces;
  Pass(rows, [&](Rows repetition, Rows definition, const Column& values) {
    const size_t before = taken.levels.size();
    taken.levels.repetition.resize(before + repetition.size());
    taken.levels.definition.resize(before + definition.size());
    std::ranges::copy(repetition, taken.levels.repetition.data() + before);
    std::ranges::copy(definition, taken.levels.definition.data() + before);
    if (values.size > 0) pieces.push_back(Expanded(values));
  });
  if (taken.levels.size() > INT32_MAX) Fail("a batch of arrays has over {} elements", INT32_MAX);
  if (!pieces.empty()) taken.values = Concatenate(pieces);
  return taken;
}

Column NestedReader::Read(RowRange rows, const Selection& selected) {
  std::vector<LeafSlots> slots;
  for (Cursor& leaf : leaves_) {
    leaf.Pass(rows.begin - next_row_, [](Rows, Rows, const Column&) {});
    slots.push_back(leaf.Take(rows.size()));
  }
  next_row_ = rows.end;
  std::span<const LeafSlots> unused(slots);
  Column all = Assemble(stored_, type_, rows.size(), unused);
  return selected ? riffle::Take(all, *selected) : all;
}

}  // namespace riffle
