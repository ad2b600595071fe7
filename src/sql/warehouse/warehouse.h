#pragma once

#include <optional>

#include "base/file.h"
#include "sql/catalog.h"
#include "sql/warehouse/saved_table.h"

namespace riffle {
struct DeclaredTable;
class Communicator;
}  // namespace riffle

namespace riffle::sql {

/// The saved tables, as all ranks of a job see them during one statement. The root alone looks at
/// the warehouse, and only once a statement needs it; so all but the accessors are collective.
class Warehouse {
 public:
  Warehouse(Communicator& comm, const std::string& folder);

  const fs::path& folder() const { return folder_; }
  fs::path LocationOf(const std::string& name, const SavedTable& table) const;

  /// What SavedTable::location is for a path that a user wrote.
  std::string StoredLocation(std::string path) const;

  /// A statement begins, which sees what this job and others have changed. Not collective.
  void Refresh(Catalog& catalog);

  const SavedTables& tables();
  const SavedTable* Find(const std::string& name);

  /// For statements that are only explained: the tables as they would leave them.
  SavedTables& Imagined();
  void StopImagining();

  /// A scan of a table's files, as they were when the statement first read them.
  PlanPtr Read(Catalog& catalog, const std::string& name);

  /// The key=value folders that hold files, below `location`, in order.
  std::vector<std::string> FoldersWithFiles(const fs::path& location) const;

  /// For the root. Fails if `scanned` is of the table at `location`, which has changed since.
  void CheckUnchanged(const DeclaredTable* scanned, const fs::path& location) const;

 private:
  struct Version {
    fs::path location;
    std::string stamp;
    std::shared_ptr<const DeclaredTable> declared;
  };

  std::string StampOnRoot(const std::string& name, const SavedTable& table) const;

  Communicator& comm_;
  fs::path folder_;
  bool is_fresh_ = false;
  bool is_imagined_ = false;
  std::string text_;
  SavedTables tables_;
  SavedTables real_tables_;            // While they are imagined.
  std::vector<Version> versions_;      // That plans may still scan.
  std::map<std::string, Files> read_;  // In this statement, by the table's name.
};

/// Fails, saying what needs one, if the session has no warehouse.
Warehouse& WarehouseOf(const Catalog& catalog, std::string_view needed_for);

/// Fails, with the nearest name, if there is none.
const SavedTable& TableNamed(const SavedTables& tables, const std::string& name);

/// Whether a location is a glob, or names a table within a file.
bool IsPattern(const fs::path& location);

/// A table with no rows.
PlanPtr PlanEmpty(const SavedTable& table);

}  // namespace riffle::sql
