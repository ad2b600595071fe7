#include <cmath>
#include <ranges>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "columns/nested_values.h"
#include "io/field_text.h"
#include "io/hdf5/layouts.h"
#include "io/hdf5/write/column_arrays.h"

namespace riffle::hdf5 {
namespace {

/// A column as a dataset gave it.
struct Stored {
  Lists Split() const { return SplitLists(column, *element_type()); }
  const TypePtr& element_type() const { return type->field(0)->type(); }

  Column column;
  TypePtr type;
};

/// For each depth of lists, from the outside. One that is absent has no type.
using Masks = std::vector<Stored>;

/// The type that an array's dataset is read as, if its cells are of `element`.
TypePtr TypeOfRows(const ColumnArray& array, const TypePtr& element, bool is_sequence) {
  TypePtr type = is_sequence ? arrow::list(element) : element;
  for (const int64_t size : array.grid | std::views::reverse) {
    type = arrow::fixed_size_list(type, static_cast<int>(size));
  }
  return type;
}

bool Matches(const ColumnArray& array, const arrow::DataType& type) {
  return type.Equals(TypeOfRows(array, array.element, array.is_sequence)) ||
         (array.is_text() && type.Equals(TypeOfRows(array, arrow::uint8(), true)));
}

Column TextOfBytes(const Lists& bytes) {
  const std::vector<size_t> ends(bytes.offsets.begin() + 1, bytes.offsets.end());
  return Column::TextFromEnds(bytes.elements.values, ends);
}

Column DecimalsOfDoubles(const Column& doubles, const arrow::DataType& type) {
  const auto& decimal = static_cast<const arrow::DecimalType&>(type);
  const double unit = std::pow(10.0, decimal.scale());
  const double limit = std::pow(10.0, decimal.precision());
  Column decimals = Column::Fixed(sizeof(int64_t), doubles.size);
  decimals.validity = doubles.validity;
  for (int64_t row = 0; row < doubles.size; ++row) {
    const double digits = doubles.IsNull(row) ? 0 : std::rint(doubles.as<double>()[row] * unit);
    if (std::isnan(digits) || std::abs(digits) >= limit) {
      Fail("{} does not fit {}", doubles.as<double>()[row], SqlName(type));
    }
    decimals.as<int64_t>()[row] = static_cast<int64_t>(digits);
  }
  return decimals;
}

Buffer ValidityOf(const Stored& mask) {
  if (!mask.type || !mask.column.values.view().contains('\1')) return {};
  Buffer validity = Buffer::Allocate(mask.column.size);
  std::ranges::transform(mask.column.values.view(), validity.data(), std::logical_not());
  return validity;
}

/// Undoes Flatten.
Column Restore(Stored values, const Masks& masks, const TypePtr& logical) {
  const arrow::DataType& type = StorageOf(*logical);
  const Buffer validity = ValidityOf(masks[0]);
  Masks inner(masks.begin() + 1, masks.end());
  const bool has_inner_masks = std::ranges::any_of(inner, [](auto& mask) { return !!mask.type; });
  if (arrow::is_nested(type.id()) && (has_inner_masks || !type.Equals(values.type))) {
    const Lists lists = values.Split();
    for (Stored& mask : inner) {
      if (!mask.type) continue;
      const Lists flags = mask.Split();
      if (flags.offsets != lists.offsets) Fail("its mask has lists of other lengths");
      mask = {flags.elements, mask.element_type()};
    }
    const TypePtr& element = type.field(0)->type();
    return MakeLists(lists.offsets,
                     Restore({lists.elements, values.element_type()}, inner, element), *element,
                     validity);
  }
  if (TypeOf(type).kind == ColumnType::kText && values.type->id() == arrow::Type::LIST) {
    values.column = TextOfBytes(values.Split());
  }
  values.column.validity = validity;
  if (!arrow::is_decimal(type.id())) return values.column;
  return FitsDouble(type) ? DecimalsOfDoubles(values.column, type)
                          : Cast(values.column, values.type, type.GetSharedPtr());
}

}  // namespace

TableColumn NotedColumnOf(const Object& dataset) {
  TableColumn column = ColumnOf(dataset);
  const std::optional<std::string> note = dataset.Text(kFieldAttribute);
  if (!note) return column;
  Within(dataset.path(), [&] {
    const std::shared_ptr<arrow::Field> field = DecodeField(*note);
    const std::vector<ColumnArray> arrays = ColumnArraysOf(arrow::Schema({field}));
    if (!Matches(arrays.back(), *column.type)) {
      Fail("it holds {}, but its attribute {} says {}; delete that attribute to read it as it is",
           SqlName(*column.type), kFieldAttribute, SqlName(*field->type()));
    }
    std::vector<TableColumn> masks(arrays.size() - 1);
    for (int depth = 0; depth < std::ssize(masks); ++depth) {
      const std::optional<std::string> path = dataset.Text(MaskAttribute(depth));
      if (!path) continue;
      masks[depth] = ColumnOf(dataset.At(*path));
      if (!Matches(arrays[depth], *masks[depth].type)) Fail("{} is no mask for it", *path);
      column.arrays.push_back(masks[depth].arrays[0]);
    }
    // A dataset that has since been renamed goes by its new name.
    const std::string link = EscapedName(field->name());
    if (dataset.name().starts_with(link) &&
        dataset.name().find_first_not_of('_', link.size()) == std::string::npos) {
      column.name = field->name();
    }
    column.read = [values = column, masks, field, path = dataset.path()](RowReader& reader) {
      Masks flags(masks.size());
      for (size_t depth = 0; depth < masks.size(); ++depth) {
        if (masks[depth].type) flags[depth] = {masks[depth].read(reader), masks[depth].type};
      }
      Column restored;
      Within(path,
             [&] { restored = Restore({values.read(reader), values.type}, flags, field->type()); });
      return restored;
    };
    column.type = field->type();
  });
  return column;
}

Table RiffleTable(const Object& group) {
  if (const int64_t version = group.Integer(kVersionAttribute).value_or(0);
      version > kLayoutVersion) {
    Fail("a newer riffle wrote it, in version {} of the layout; this one reads up to {}", version,
         kLayoutVersion);
  }
  Table table;
  for (const std::string& name : group.Names()) {
    const Object child = group.At(name);
    if (child.is_dataset() && !child.Shape().empty()) table.push_back(NotedColumnOf(child));
  }
  return table;
}

}  // namespace riffle::hdf5
