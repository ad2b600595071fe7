#include "io/text/text_table.h"

#include <set>

#include <arrow/type.h>

#include "base/error.h"
#include "io/text/json_shredder.h"

namespace riffle {
namespace {

/// Beside decimal commas, 1.234 could be a thousand times what it seems, so it stays text.
void DistrustPoints(Shape& table) {
  if (!std::ranges::contains(table.members, kCommaDouble, &Shape::reading)) return;
  for (Shape& column : table.members) {
    if (column.reading() == kDouble && (column.readings & kGroupedDigits) != 0) column.readings = 0;
  }
}

}  // namespace

void TextTable::Settle() {
  shape->Settle(options.values);
  DistrustPoints(*shape);
  const bool is_delimited = std::ranges::any_of(
      files, [](const auto& file) { return !file.second.layout->names.empty(); });
  std::map<std::string, TextColumn> declared;
  columns.clear();
  for (const auto& field : options.schema ? options.schema->fields() : arrow::FieldVector()) {
    const std::string& name = field->name();
    if (name == options.corrupt_column && options.mode == TextOptions::kPermissive) continue;
    if (is_delimited && !is_declared && name != options.corrupt_column &&
        shape->Find(name) == nullptr) {
      Fail("the schema names the column \"{}\", which no file has{}", name,
           Suggest(name, shape->names));
    }
    if (!declared.try_emplace(name, name, field->type()).second) {
      Fail<UsageError>("the schema names the column \"{}\" twice", name);
    }
    const JsonShredder trial(field->type(),
                             options.values);  // Refuses a type that has no spelling.
    columns.push_back(declared[name]);
  }
  // A schema for only some columns of delimited text leaves the others to inference.
  const auto has_type = [&](const std::string& name) { return declared.contains(name); };
  if (!options.schema || (is_delimited && !std::ranges::all_of(shape->names, has_type))) {
    columns.clear();
    for (size_t i = 0; i < shape->names.size(); ++i) {
      const std::string& name = shape->names[i];
      const Shape& member = shape->members[i];
      columns.push_back(has_type(name) ? declared[name] : TextColumn{name, member.type(), &member});
    }
  }
  if (options.mode != TextOptions::kPermissive) return;
  if (std::ranges::contains(columns, options.corrupt_column, &TextColumn::name)) {
    Fail("the input has a column {}; pass another name as --option columnNameOfCorruptRecord",
         options.corrupt_column);
  }
  corrupt_column = static_cast<int>(columns.size());
  columns.push_back({options.corrupt_column, arrow::utf8()});
}

std::vector<int> TextTable::ColumnsOf(const TextFile& file) const {
  const std::set<std::string_view> names(file.layout->names.begin(), file.layout->names.end());
  std::vector<int> places;
  for (int place = 0; place < columns.size(); ++place) {
    if (file.layout->kind != TextLayout::kDelimited || place == corrupt_column ||
        names.contains(columns[place].name)) {
      places.push_back(place);
    }
  }
  return places;
}

SchemaPtr TextTable::SchemaOf(const std::vector<int>& places) const {
  arrow::FieldVector fields(places.size());
  std::ranges::transform(places, fields.begin(), [&](int place) {
    const TextColumn& column = columns[place];
    return arrow::field(column.is_as_written ? AsWrittenName(column.name) : column.name,
                        column.type);
  });
  return arrow::schema(fields);
}

double TextTable::RowBytesOf(const TextColumn& column) const {
  const ColumnType type = TypeOf(*column.type);
  const Shape* values = type.is_variable() ? shape->Find(column.name) : nullptr;
  return type.width + (values == nullptr ? 0 : values->text_bytes / (rows_seen + 1.0));
}

Extent TextTable::ExtentOf(const TextFile& file) const {
  double row_bytes = 0;
  for (const TextColumn& column : columns) row_bytes += RowBytesOf(column);
  return {file.facts.rows, static_cast<int64_t>(row_bytes * file.facts.rows)};
}

std::unique_ptr<RecordReader> TextTable::NewReader(const TextLayout& layout,
                                                   std::vector<TextColumn> wanted) const {
  if (layout.kind == TextLayout::kDelimited) {
    return DelimitedReader(layout, options, std::move(wanted));
  }
  return JsonReader(layout, options, wanted, options.schema ? nullptr : shape.get());
}

std::string AsWrittenName(const std::string& name) { return name + "\n(as written)"; }

}  // namespace riffle
