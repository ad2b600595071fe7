#pragma once

#include <optional>

#include "base/lease_lock.h"
#include "sql/warehouse/catalog_file.h"

// The catalog file of a warehouse, for one rank of a job. Readers need no lock.
//
// A change that moves a folder as well must do both or neither, however its job ends. So the new
// catalog is first written beside the old one, naming a path that the move brings about. From the
// move on, readers take the new one; the job, or else the next to change anything, renames it.

namespace riffle::sql {

fs::path CatalogPathOf(const fs::path& warehouse);

/// The text of the catalog that is in force, which is that of no tables if there is none yet.
std::string ReadCatalog(const fs::path& warehouse);

/// Where a table's files are.
fs::path LocationOf(const fs::path& warehouse, const std::string& name, const SavedTable& table);

/// Has the warehouse to itself for as long as it lives, and makes the folder if need be.
class CatalogChange {
 public:
  explicit CatalogChange(const fs::path& warehouse);
  CatalogChange(const CatalogChange&) = delete;
  CatalogChange& operator=(const CatalogChange&) = delete;

  /// Deletes the files of dropped tables, once other jobs may go on.
  ~CatalogChange();

  /// The catalog as it is, to be made what it shall be.
  CatalogFile& next() { return next_; }

  /// Also drops or renames the folder of the one managed table that is dropped or renamed.
  void Commit();

  /// Commit's two steps, for a caller that swaps a folder in between, and so makes `awaited`.
  void Propose(const fs::path& awaited);
  void Confirm();

  /// Fails if another job has taken over.
  void CheckLock() const { lock_->Confirm(); }

 private:
  struct Move {
    fs::path from;
    fs::path to;
  };

  std::optional<Move> FindMove() const;

  fs::path warehouse_;
  std::optional<LeaseLock> lock_;
  SavedTables old_;
  CatalogFile next_;
  std::vector<fs::path> dropped_;
};

}  // namespace riffle::sql
