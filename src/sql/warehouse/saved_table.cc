#include "sql/warehouse/saved_table.h"

#include <random>
#include <set>

#include <arrow/type.h>

#include "io/formats.h"
#include "plan/bucket_plans.h"
#include "plan/verb_plans.h"
#include "sql/place.h"

namespace riffle::sql {
namespace {

FormatSettings Without(FormatSettings options, std::initializer_list<std::string_view> names) {
  std::erase_if(options, [&](const auto& option) {
    return SameName(option.first, "partitionOverwriteMode") ||
           std::ranges::any_of(names, std::bind_front(SameName, option.first));
  });
  return options;
}

}  // namespace

SchemaPtr SavedTable::schema() const {
  arrow::FieldVector fields(columns.size());
  std::ranges::transform(columns, fields.begin(), [](const Column& column) {
    return arrow::field(column.name, column.type);
  });
  return arrow::schema(fields);
}

FormatSettings ReaderOptionsOf(const SavedTable& table) {
  FormatSettings options = Without(
      table.options, {"codec", "compression", "emptyValue", "ignoreNullFields", "quoteAll"});
  // No row that riffle wrote is a title.
  if (table.kind == SavedTable::kManaged && options.contains("header")) options["skipRows"] = "0";
  return options;
}

// Others, such as skipRows, would make the reader misread new files: the writer refuses those.
FormatSettings WriterOptionsOf(const SavedTable& table) {
  return Without(table.options, {"badRecordsPath",
                                 "columnNameOfCorruptRecord",
                                 "ignoreLeadingWhiteSpace",
                                 "ignoreTrailingWhiteSpace",
                                 "inferSchema",
                                 "inferTimestamp",
                                 "maxCharsPerColumn",
                                 "maxColumns",
                                 "maxRecordSize",
                                 "mergeSchema",
                                 "mode",
                                 "multiLine",
                                 "nanValue",
                                 "negativeInf",
                                 "nullValues",
                                 "positiveInf",
                                 "preferDate",
                                 "primitivesAsString",
                                 "recursiveFileLookup",
                                 "samplingRatio",
                                 "timeZone"});
}

std::string SavedName(std::string_view name) {
  std::string lower = Lower(name);
  for (const std::string_view prefix : {"default.", "spark_catalog.default."}) {
    if (lower.starts_with(prefix)) return lower.substr(prefix.size());
  }
  return lower;
}

void CheckSavedName(const std::string& name) {
  constexpr size_t kLongestName = 128;
  if (name.empty() || name.size() > kLongestName ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    Fail("\"{}\" cannot name a saved table: a name is 1 to {} letters, digits and underscores{}",
         name.substr(0, 2 * kLongestName), kLongestName,
         name.contains('.') ? ", and the only database is default" : "");
  }
}

void CheckSavedTable(const std::string& name, const SavedTable& table) {
  CheckSavedName(name);
  if (table.columns.empty()) Fail("{} has no columns", name);
  std::set<std::string> names;
  for (const SavedTable::Column& column : table.columns) {
    if (!names.insert(Lower(column.name)).second) {
      Fail("{} would have two columns named \"{}\"", name, column.name);
    }
  }
  if (table.kind != SavedTable::kManaged && table.location.empty()) {
    Fail("the location of {} is empty", name);
  }
  if (table.kind == SavedTable::kView) return;
  if (FormatNamed(table.format).extensions.empty()) {
    Fail("the format {} is for standard output only", table.format);
  }
  const Plan plan{ValuesNode{}, table.schema(), name};
  const std::vector<int> folder_columns = FindFolderColumns(plan, table.partitioned_by);
  for (size_t i = 0; i < folder_columns.size(); ++i) {
    if (folder_columns[i] != table.first_partition_column() + i) {
      Fail("the partition columns of {} are not its last", name);
    }
  }
  CheckBuckets(plan, folder_columns, table.buckets);
}

std::string NewTableId() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace riffle::sql
