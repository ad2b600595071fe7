#include <arrow/type.h>
#include <arrow/util/string.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "columns/value_text.h"
#include "io/hdf5/layouts.h"
#include "io/hdf5/pickle.h"

namespace riffle::hdf5 {
namespace {

using Value = Pickle::Value;
using Names = std::vector<std::string>;

constexpr const char* kPickledNone = "N.";

Pickle Unpickled(const Object& object, const std::string& attribute) {
  const std::string bytes = object.Text(attribute).value_or(kPickledNone);
  return Pickle(bytes);
}

std::string SpellTuple(const Names& parts) { return fmt::format("({})", fmt::join(parts, ", ")); }

/// A column's name. The label of several levels is spelt as Python spells the tuple.
std::string NameOf(const Value& label, bool is_in_tuple = false) {
  if (label.kind == Value::kNumber) return label.text;
  if (label.kind == Value::kNone) return "None";
  if (label.kind == Value::kText) return AsName(is_in_tuple ? "'" + label.text + "'" : label.text);
  if (label.kind != Value::kList || is_in_tuple) {
    Fail("the labels of its columns are pickled Python objects; save it with text for them");
  }
  Names parts;
  for (const Value* part : label.items) parts.push_back(NameOf(*part, true));
  return SpellTuple(parts);
}

Names NamesOf(const Value& labels) {
  Names names;
  for (const Value* label : labels.items) names.push_back(NameOf(*label));
  return names;
}

/// The attribute that names an index or a series in the fixed format.
std::optional<std::string> GivenName(const Object& object) {
  if (const auto number = object.Integer("name")) return std::to_string(*number);
  const std::string text = object.Text("name").value_or(kPickledNone);
  if (text == kPickledNone) return std::nullopt;
  return text.ends_with("\n.") ? NameOf(*Pickle(text)) : AsName(text);
}

/// The name that iconv has for the group's encoding; empty if it states none.
std::string EncodingOf(const Object& group) {
  std::string name = arrow::internal::AsciiToUpper(group.Text("encoding").value_or(kPickledNone));
  std::ranges::replace(name, '_', '-');
  if (name == kPickledNone) return "";
  return name == "UTF8" ? "UTF-8" : name == "LATIN-1" ? "LATIN1" : name;
}

/// What pandas says of stored values, beyond their type.
struct Meaning {
  ElementType Of(ElementType type) const {
    constexpr int64_t kOrdinalOf1970 = 719163;
    if (type.kind == ElementType::kFixedText) {
      type.encoding = encoding;
      type.null_text = null_text;
      type.padding = H5T_STR_NULLPAD;  // As NumPy reads it.
    } else if (dtype == "date" && type.size == 4) {
      type.kind = ElementType::kTime;
      type.type = arrow::date32();
      type.to_ticks = [](int64_t ordinal) { return ordinal - kOrdinalOf1970; };
    } else {
      type.CountTimeAs(dtype, has_zone);
    }
    return type;
  }

  std::string dtype;
  bool has_zone = false;
  std::string encoding;
  std::optional<std::string> null_text;
};

/// The columns of a block, whose values lie side by side at `offset` of each row.
Table SplitBlock(const Names& names, const ArrayPtr& array, int64_t offset,
                 const ElementType& block, const Meaning& meaning) {
  const bool is_array = block.kind == ElementType::kArray;
  if (names.size() != (is_array ? block.length : 1)) {
    Fail("the block of {} has another number of columns", SpellTuple(names));
  }
  const ElementType cell = meaning.Of(is_array ? block.children[0] : block);
  Table columns;
  for (const std::string& name : names) {
    columns.push_back(PartOfRows(name, array, offset + std::ssize(columns) * cell.size, cell));
  }
  return columns;
}

/// A column of an object without rows.
TableColumn EmptyColumn(std::string name, const Meaning& meaning) {
  const std::string& dtype = meaning.dtype;
  const std::string arrow_name = dtype == "float64"   ? "double"
                                 : dtype == "float32" ? "float"
                                                      : dtype;
  ElementType type{.type = dtype == "bool" ? arrow::boolean() : arrow::null(), .size = 8};
  for (const TypePtr& number : arrow::NumericTypes()) {
    if (number->ToString() == arrow_name) type.type = number;
  }
  return {std::move(name), meaning.Of(type).type};
}

/// The index, named as DataFrame.reset_index names it, and then the columns in their order.
Table Arrange(Table index, const Table& columns, const Names& order) {
  std::multimap<std::string, const TableColumn*> by_name;
  for (const TableColumn& column : columns) by_name.emplace(column.name, &column);
  for (size_t level = 0; level < index.size(); ++level) {
    if (!index[level].name.empty()) continue;
    const bool is_plain = index.size() == 1 && !by_name.contains("index");
    index[level].name = is_plain ? "index" : fmt::format("level_{}", level);
  }
  for (const std::string& name : order) {
    const auto found = by_name.lower_bound(name);
    if (found == by_name.end() || found->first != name) Fail("it lacks the column \"{}\"", name);
    index.push_back(*found->second);
    by_name.erase(found);
  }
  if (!by_name.empty()) Fail("its list of columns lacks \"{}\"", by_name.begin()->first);
  return index;
}

/// A compound dataset with a member for the index, for each data column, and for each block of
/// other columns of one type. Categories are series of the same kind below it.
class TableFormat {
 public:
  explicit TableFormat(const Object& group)
      : group_(group),
        dataset_(group.At("table")),
        array_(StoredArray::Of(dataset_)),
        info_(Unpickled(group, "info")) {}

  Table Columns() const {
    const Pickle index_members = Unpickled(group_, "index_cols");
    const std::string type = group_.Text("table_type").value_or("");
    if (!type.starts_with("appendable_") || index_members->items.size() != 1 ||
        index_members->At(0).At(0).text != "0") {
      Fail("it is a pandas table of the type \"{}\" whose records are not its rows", type);
    }
    Table index;
    if (!type.starts_with("appendable_multi")) {  // The levels of that are among the columns.
      const std::string& member = index_members->At(0).At(1).text;
      const Value& name = info_->At(member).At("index_name");
      index = Split(member, {name.kind == Value::kNone ? "" : NameOf(name)}, "_kind", "nan");
    }
    Table columns;
    for (const std::string& member : NamesOf(*Unpickled(group_, "values_cols"))) {
      const bool is_categorical = dataset_.Text(member + "_meta") == "category";
      for (TableColumn& column : Split(member, NamesOf(*Unpickled(dataset_, member + "_kind")),
                                       "_dtype", group_.Text("nan_rep").value_or("nan"))) {
        columns.push_back(is_categorical ? Categorical(column, CategoriesOf(member)) : column);
      }
    }
    return Arrange(index, columns, NamesOf(Unpickled(group_, "non_index_axes")->At(0).At(1)));
  }

 private:
  Table Split(const std::string& member, const Names& names, const char* type_suffix,
              std::optional<std::string> null_text) const {
    const ElementType* block = array_->row_type.Member(member);
    if (block == nullptr) Fail("its records lack \"{}\"", member);
    return SplitBlock(names, array_, block->offset, *block,
                      {.dtype = dataset_.Text(member + type_suffix).value_or(""),
                       .has_zone = info_->At(member).At("tz").kind != Value::kNone,
                       .encoding = EncodingOf(group_),
                       .null_text = std::move(null_text)});
  }

  TableColumn CategoriesOf(const std::string& member) const {
    const std::optional<Object> series = group_.Find(fmt::format("meta/{}/meta", member));
    if (!series || !series->Find("table")) return {.type = arrow::null()};
    return TableFormat(*series).Split("values", {member}, "_dtype", std::nullopt)[0];
  }

  Object group_;
  Object dataset_;
  ArrayPtr array_;
  Pickle info_;
};

/// A dataset for each axis, and for each block its values and the labels of its columns.
class FixedFormat {
 public:
  explicit FixedFormat(Object group) : group_(std::move(group)) {}

  Table Frame() const {
    Table columns;
    for (int64_t block = 0; block < group_.Integer("nblocks").value_or(0); ++block) {
      const Names names = Labels(fmt::format("block{}_items", block));
      std::ranges::move(Block(fmt::format("block{}_values", block), names),
                        std::back_inserter(columns));
    }
    return Arrange(Index("axis1"), columns, Labels("axis0"));
  }

  Table Series() const {
    const Names names = {GivenName(group_).value_or("values")};
    return Arrange(Index("index"), Block("values", names), names);
  }

 private:
  Table Block(const std::string& key, const Names& names) const {
    const Object dataset = group_.At(key);
    const Meaning meaning{
        .dtype = dataset.Text("value_type").value_or(dataset.Text("kind").value_or("")),
        .has_zone = dataset.Text("tz").value_or(kPickledNone) != kPickledNone,
        .encoding = EncodingOf(group_),
        .null_text = "nan"};
    if (dataset.Has("shape") || std::ranges::contains(dataset.Shape(), 0)) {
      Table columns;
      for (const std::string& name : names) columns.push_back(EmptyColumn(name, meaning));
      return columns;
    }
    if (dataset.Text("PSEUDOATOM") == "object") {
      Fail(
          "pandas has pickled {} \"{}\", and riffle never loads pickles; save it with "
          "to_hdf(..., format=\"table\")",
          dataset.Has("kind") ? "the index"
          : names.size() == 1 ? "the column"
                              : "the columns",
          names[0].empty() ? key : fmt::format("{}", fmt::join(names, "\", \"")));
    }
    const ArrayPtr array = StoredArray::Of(dataset);
    if (array->shape.size() > 1 && !dataset.Has("transposed")) {
      Fail("{} does not lie row by row; save it with to_hdf(..., format=\"table\")", key);
    }
    return SplitBlock(names, array, 0, array->row_type, meaning);
  }

  TableColumn Level(const std::string& key) const {
    return Block(key, {GivenName(group_.At(key)).value_or("")})[0];
  }

  Table Index(const std::string& key) const {
    if (group_.Text(key + "_variety") != "multi") return {Level(key)};
    Table levels;
    for (int64_t i = 0; i < group_.Integer(key + "_nlevels").value_or(0); ++i) {
      const TableColumn labels = Level(fmt::format("{}_level{}", key, i));
      const TableColumn codes = Block(fmt::format("{}_label{}", key, i), {labels.name})[0];
      levels.push_back(codes.arrays.empty() ? TableColumn{labels.name, labels.type}
                                            : Categorical(codes, labels));
    }
    return levels;
  }

  /// The entries of an index, as names.
  Names Labels(const std::string& key) const {
    const Table levels = Index(key);
    std::vector<Names> labels(RowsOf(levels));
    for (const TableColumn& level : levels) {
      const Column texts = ToText(ReadWhole(level), level.type);
      const bool is_text = level.type->id() == arrow::Type::STRING;
      for (int64_t i = 0; i < texts.size; ++i) {
        const Value label{is_text ? Value::kText : Value::kNumber,
                          std::string(texts.IsNull(i) ? "nan" : texts.BytesAt(i))};
        labels[i].push_back(NameOf(label, levels.size() > 1));
      }
    }
    Names names;
    for (const Names& parts : labels) {
      names.push_back(parts.size() == 1 ? parts[0] : SpellTuple(parts));
    }
    return names;
  }

  Object group_;
};

}  // namespace

Table PandasTable(const Object& group) {
  const std::string type = group.Text("pandas_type").value_or("");
  if (type == "frame_table" || type == "series_table") return TableFormat(group).Columns();
  if (type == "frame") return FixedFormat(group).Frame();
  if (type == "series") return FixedFormat(group).Series();
  Fail("it is a pandas object of the type \"{}\", which is no table", type);
}

}  // namespace riffle::hdf5
