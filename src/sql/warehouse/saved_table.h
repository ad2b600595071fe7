#pragma once

#include <map>
#include <string>
#include <vector>

#include "columns/column_type.h"
#include "riffle/options.h"

namespace riffle::sql {

/// What the catalog of a warehouse knows of a table or view.
struct SavedTable {
  enum Kind {
    kManaged,  ///< Its files are in the warehouse's folder of its name, and go when it is dropped.
    kExternal,
    kView,
  };

  struct Column {
    std::string name;
    TypePtr type;
    std::string comment;
    std::string fallback;  ///< The text of its DEFAULT.
    std::string source;    ///< In a view: what its query calls the column.
  };

  SchemaPtr schema() const;
  size_t first_partition_column() const { return columns.size() - partitioned_by.size(); }

  Kind kind = kManaged;
  std::string id;  ///< Tells it from an earlier or later table of the same name.
  std::vector<Column> columns;
  std::vector<std::string> partitioned_by;  ///< The last columns.
  Buckets buckets;
  std::string format;
  FormatSettings options;

  /// An external table's files, or the folder that a view's paths start from. What lies in the
  /// warehouse is relative to it.
  std::string location;

  std::string query;
  std::string comment;
  std::map<std::string, std::string> properties;
};

using SavedTables = std::map<std::string, SavedTable>;

/// The table's options that are for the one or the other; each refuses those that it does not know.
FormatSettings ReaderOptionsOf(const SavedTable& table);
FormatSettings WriterOptionsOf(const SavedTable& table);

/// In lower case, and without the `default.` or `spark_catalog.default.` before it.
std::string SavedName(std::string_view name);

/// Refuses a name that is not one plain step of a path.
void CheckSavedName(const std::string& name);

/// Refuses columns, partitions and buckets that do not fit together.
void CheckSavedTable(const std::string& name, const SavedTable& table);

std::string NewTableId();

}  // namespace riffle::sql
