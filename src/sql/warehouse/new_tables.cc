#include "sql/warehouse/new_tables.h"

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "expr/types.h"
#include "io/dataset.h"
#include "io/formats.h"
#include "io/text/text_options.h"
#include "sql/binder/saved_tables.h"

namespace riffle::sql {
namespace {

using Columns = std::vector<SavedTable::Column>;

void AddColumnsOf(const arrow::Schema& schema, Columns& columns) {
  for (const auto& field : schema.fields()) columns.push_back({field->name(), field->type()});
}

bool Has(const Columns& columns, const std::string& name) {
  return std::ranges::any_of(columns, std::bind_front(SameName, name), &SavedTable::Column::name);
}

bool HasOption(const SavedTable& table, std::string_view name) {
  return std::ranges::any_of(table.options,
                             [&](const auto& option) { return SameName(option.first, name); });
}

bool IsDelimited(const SavedTable& table) { return table.format == "csv" || table.format == "tsv"; }

/// Spark takes CSV to have no header, and riffle to have one. Whichever the user expects, the
/// first line is one if it names a column.
bool HasHeader(RankContext& context, const SavedTable& table,
               const std::shared_ptr<const Listing>& listing) {
  const auto first = Dataset::Open(context, listing, {0}, Dataset::kTrial);
  return first->stored_columns == 0 ||
         std::ranges::any_of(FirstIndices(first->stored_columns), [&](int column) {
           return Has(table.columns, first->schema->field(column)->name());
         });
}

/// Takes from the files what the statement leaves open.
void Adopt(RankContext& context, const std::string& location, SavedTable& table) {
  ReadOptions options{table.format, ReaderOptionsOf(table)};
  // A type that a later row does not fit would stay in the catalog.
  if (table.columns.empty() && !HasOption(table, "samplingRatio")) {
    options.options["samplingRatio"] = "1";
  }
  const auto listing = Listing::Of(context, {location}, options);
  if (table.format.empty()) {
    const Format* format = FormatByExtension(listing->files[0].path);
    table.format = format != nullptr ? format->name : "parquet";
  }
  if (table.columns.empty()) {
    AddColumnsOf(*Dataset::Open(context, listing, AllFiles(*listing), Dataset::kStrict)->schema,
                 table.columns);
  } else if (IsDelimited(table) && !HasOption(table, "header")) {
    table.options["header"] = HasHeader(context, table, listing) ? "true" : "false";
  }
  std::vector<std::string> keys;
  for (const Listing::FolderColumn& folder : listing->folder_columns) {
    keys.push_back(folder.name);
    if (!Has(table.columns, folder.name)) {
      table.columns.push_back({folder.name, folder.values.type});
    }
  }
  if (!table.partitioned_by.empty() && !std::ranges::equal(keys, table.partitioned_by, SameName)) {
    Fail("the table is partitioned by {}, but {} has {}", fmt::join(table.partitioned_by, ", "),
         location,
         keys.empty() ? "no key=value folders"
                      : fmt::format("folders for {}", fmt::join(keys, ", ")));
  }
  table.partitioned_by = keys;
}

/// Also spells each name as its column does.
void PutPartitionsLast(const std::string& name, SavedTable& table) {
  for (auto* names : {&table.buckets.columns, &table.buckets.sorted_by, &table.partitioned_by}) {
    for (std::string& named : *names) {
      const auto column = table.columns.begin() + FindColumn(*table.schema(), named, name);
      named = column->name;
      if (names == &table.partitioned_by) std::rotate(column, column + 1, table.columns.end());
    }
  }
}

bool HoldsMonths(const TypePtr& type) {
  return IsYearMonthInterval(type) || IsCalendarInterval(type) ||
         std::ranges::any_of(type->fields(), HoldsMonths, &arrow::Field::type);
}

}  // namespace

SavedTable DefineTable(RankContext& context, Catalog& catalog, const std::string& name,
                       SavedTable table, const Plan* rows) {
  const Warehouse& warehouse = *catalog.warehouse;
  table.id = context.comm.Broadcast(NewTableId());
  if (!table.format.empty()) table.format = FormatNamed(table.format).name;
  if (HasOption(table, "schema")) Fail("a table's columns go after its name, not into OPTIONS");
  const bool is_external = table.kind == SavedTable::kExternal;
  if (is_external) table.location = warehouse.StoredLocation(table.location);
  const fs::path location = warehouse.LocationOf(name, table);
  if (rows != nullptr) AddColumnsOf(*rows->schema, table.columns);
  const bool adopts = is_external && rows == nullptr &&
                      (table.columns.empty() || !warehouse.FoldersWithFiles(location).empty());
  if (adopts) Adopt(context, location, table);
  if (table.columns.empty()) {
    Fail("{} needs columns: list them, or add AS SELECT or the LOCATION of its files", name);
  }
  if (table.format.empty()) table.format = "parquet";
  // What riffle writes itself must not be open to guessing when it is read.
  if (IsDelimited(table) && !adopts) {
    if (!HasOption(table, "header")) table.options["header"] = "true";
    if (!HasOption(table, "sep") && !HasOption(table, "delimiter")) {
      table.options["sep"] = table.format == "csv" ? "," : "\t";
    }
  }
  const TextOptions known_options(ReaderOptionsOf(table));
  for (const SavedTable::Column& column : table.columns) CheckNewColumn(catalog, column);
  PutPartitionsLast(name, table);
  CheckSavedTable(name, table);
  return table;
}

SavedTable DefineView(Catalog& catalog, const std::string& name, SavedTable view,
                      const ast::Query& query) {
  view.id = NewTableId();
  view.location = catalog.warehouse->StoredLocation(fs::current_path());
  catalog.used.clear();
  const SchemaPtr schema = BindSavedView(catalog, view, query)->schema;
  if (catalog.used.contains(KeyOfSaved(name))) Fail("the view \"{}\" would read itself", name);
  if (view.columns.empty()) AddColumnsOf(*schema, view.columns);
  if (view.columns.size() != schema->num_fields()) {
    Fail("{} name(s) are given for {} column(s)", view.columns.size(), schema->num_fields());
  }
  for (int i = 0; i < schema->num_fields(); ++i) {
    view.columns[i].source = schema->field(i)->name();
    view.columns[i].type = schema->field(i)->type();
  }
  CheckSavedTable(name, view);
  return view;
}

void CheckNewColumn(Catalog& catalog, const SavedTable::Column& column) {
  if (HoldsMonths(column.type)) {
    Fail("column \"{}\" holds intervals of months, for which files have no type; use STRING",
         column.name);
  }
  if (!column.fallback.empty()) BindDefault(catalog, column);
}

}  // namespace riffle::sql
