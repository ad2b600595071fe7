#include "sql/warehouse/warehouse.h"

#include <arrow/type.h>
#include <sys/stat.h>

#include "base/archive.h"
#include "comm/communicator.h"
#include "io/input_stamps.h"
#include "io/listing.h"
#include "io/staged_output.h"
#include "plan/builders.h"
#include "plan/verb_plans.h"
#include "sql/warehouse/catalog_store.h"

namespace riffle::sql {
namespace {

/// Every write swaps in another folder. Empty if there is none.
std::string StampOf(const fs::path& location) {
  struct stat status{};
  if (stat(location.c_str(), &status) != 0) return "";
  return fmt::format("{} {}.{}", status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

bool IsAbsent(const fs::path& location) { return !fs::exists(location) && !IsPattern(location); }

/// Spark's scripts often have URIs.
std::string LocalPath(std::string path) {
  if (path.starts_with("file:")) return path.substr(path.starts_with("file:///") ? 7 : 5);
  if (path.find("://") < path.find('/')) {
    Fail("{} is not a path: tables must be on a file system that all ranks share", path);
  }
  if (path.contains('\0')) Fail("a path cannot hold the character NUL");
  return path;
}

}  // namespace

bool IsPattern(const fs::path& location) {
  return !fs::exists(location) && location.native().find_first_of("*?[{:") != std::string::npos;
}

Warehouse::Warehouse(Communicator& comm, const std::string& folder)
    : comm_(comm), folder_(fs::absolute(LocalPath(folder))) {
  while (!folder_.has_filename() && folder_.has_relative_path()) folder_ = folder_.parent_path();
  std::error_code ignored;
  if (comm.is_root() && fs::exists(folder_, ignored) && !fs::is_directory(folder_)) {
    Fail<UsageError>("the warehouse {} is not a folder", folder);
  }
}

fs::path Warehouse::LocationOf(const std::string& name, const SavedTable& table) const {
  return sql::LocationOf(folder_, name, table);
}

std::string Warehouse::StoredLocation(std::string path) const {
  path = LocalPath(std::move(path));
  if (path.empty()) Fail("a table's location cannot be empty");
  const fs::path absolute = fs::absolute(path);
  const fs::path resolved = fs::weakly_canonical(absolute);
  const fs::path home = fs::weakly_canonical(folder_);
  if (IsWithin(resolved, home)) return resolved.lexically_relative(home);
  // A link may be pointed elsewhere later, so it is followed now only where ".." requires that.
  return std::ranges::contains(absolute, "..") ? resolved : absolute.lexically_normal();
}

void Warehouse::Refresh(Catalog& catalog) {
  is_fresh_ = false;
  for (const auto& [name, files] : std::exchange(read_, {})) {
    const std::string& location = files.inputs[0];
    catalog.file_tables.Forget([&](const std::string& input) { return input == location; });
  }
  std::erase_if(versions_,
                [](const Version& version) { return version.declared.use_count() == 1; });
}

const SavedTables& Warehouse::tables() {
  if (is_fresh_ || is_imagined_) return tables_;
  const std::string text = comm_.Broadcast(comm_.is_root() ? ReadCatalog(folder_) : "");
  if (text != text_ || text.empty()) {
    tables_ = CatalogFile::Decode(text, CatalogPathOf(folder_)).tables;
    text_ = text;
  }
  is_fresh_ = true;
  return tables_;
}

const SavedTable* Warehouse::Find(const std::string& name) {
  const auto found = tables().find(name);
  return found == tables_.end() ? nullptr : &found->second;
}

SavedTables& Warehouse::Imagined() {
  if (!is_imagined_) real_tables_ = tables();
  is_imagined_ = true;
  return tables_;
}

void Warehouse::StopImagining() {
  if (std::exchange(is_imagined_, false)) tables_ = std::move(real_tables_);
}

/// A swap takes two renames on NFS and Lustre. Its job may be between them, or was killed there.
std::string Warehouse::StampOnRoot(const std::string& name, const SavedTable& table) const {
  const fs::path location = LocationOf(name, table);
  if (StampOf(location).empty() && StagedOutput::IsBeingWritten(location)) {
    const CatalogChange turn(folder_);
    StagedOutput::Restore(location, /*clears=*/false);
  }
  return StampOf(location);
}

PlanPtr Warehouse::Read(Catalog& catalog, const std::string& name) {
  const SavedTable& table = TableNamed(tables(), name);
  if (is_imagined_ && !(real_tables_.contains(name) && real_tables_[name].id == table.id)) {
    return PlanEmpty(table);
  }
  const fs::path location = LocationOf(name, table);
  if (!read_.contains(name)) {
    const bool has_buckets = SettingOf(catalog, "spark.sql.sources.bucketing.enabled") != "false";
    versions_.push_back(
        {location, comm_.is_root() ? StampOnRoot(name, table) : "",
         std::make_shared<DeclaredTable>(table.schema(), table.partitioned_by.size(),
                                         has_buckets ? table.buckets : Buckets())});
    read_[name] = {{location}, {table.format, ReaderOptionsOf(table)}, versions_.back().declared};
  }
  const PlanPtr scan = catalog.Read(read_[name]);
  // The files of a table that has just replaced it must not be read with this one's columns.
  if (const std::string text = comm_.is_root() ? ReadCatalog(folder_) : text_; text != text_) {
    const SavedTables now = CatalogFile::Decode(text, CatalogPathOf(folder_)).tables;
    if (!now.contains(name) || now.at(name).id != table.id) {
      Fail("another job has just dropped or replaced the table {}", name);
    }
  }
  return std::make_shared<Plan>(scan->node, scan->schema, name);
}

std::vector<std::string> Warehouse::FoldersWithFiles(const fs::path& location) const {
  std::vector<std::string> folders;
  if (comm_.is_root()) {
    std::set<std::string> distinct;
    for (const fs::path path :
         IsAbsent(location) ? std::vector<std::string>() : PathsOf(location)) {
      fs::path folder;
      for (const fs::path& step : path.parent_path().lexically_relative(location)) {
        if (ParseFolderName(step.native())) folder /= step;
      }
      distinct.insert(folder);
    }
    folders.assign(distinct.begin(), distinct.end());
  }
  return Unarchive<std::vector<std::string>>(comm_.Broadcast(Archive(folders)));
}

void Warehouse::CheckUnchanged(const DeclaredTable* scanned, const fs::path& location) const {
  for (const Version& version : versions_) {
    if (version.declared.get() != scanned || version.location != location) continue;
    if (version.stamp != StampOf(location)) {
      Fail(
          "another job changed {} after this one read it, and overwriting would undo that; "
          "nothing was written, so run the statement again",
          location.native());
    }
  }
}

Warehouse& WarehouseOf(const Catalog& catalog, std::string_view needed_for) {
  if (!catalog.warehouse) {
    Fail("{} needs a folder to keep tables in: pass --warehouse DIR, or use a TEMPORARY VIEW",
         needed_for);
  }
  return *catalog.warehouse;
}

const SavedTable& TableNamed(const SavedTables& tables, const std::string& name) {
  if (const auto found = tables.find(name); found != tables.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(tables.size());
  for (const auto& [known, table] : tables) names.push_back(known);
  Fail("there is no table \"{}\" in the warehouse{}", name,
       names.empty() ? "" : Suggest(name, names));
}

PlanPtr PlanEmpty(const SavedTable& table) {
  Exprs nulls(table.columns.size());
  std::ranges::transform(table.columns, nulls.begin(),
                         [](const SavedTable::Column& column) { return NullLiteral(column.type); });
  return PlanLimit(PlanProject(PlanOneRow(), nulls, table.schema()->field_names()), 0);
}

}  // namespace riffle::sql
