#pragma once

#include "sql/warehouse/saved_table.h"

namespace riffle::sql {

/// The contents of a warehouse's catalog file; docs/tables.md has the format.
struct CatalogFile {
  /// Fails, naming the file, if it is damaged or has a newer version of the format.
  static CatalogFile Decode(std::string_view text, const std::string& file_name);

  std::string Encode() const;

  SavedTables tables;

  /// The latest changes that checkpointed jobs made, by which a resumed one knows its own.
  std::vector<std::string> changes;

  /// A proposed catalog is in force once this path exists.
  std::string awaits;
};

}  // namespace riffle::sql
