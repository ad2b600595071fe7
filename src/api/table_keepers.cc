#include "api/table_keepers.h"

#include "base/record_file.h"
#include "io/dataset.h"
#include "io/staged_output.h"
#include "sql/warehouse/catalog_store.h"
#include "sql/warehouse/warehouse.h"

namespace riffle {
namespace {

using sql::SavedTable;

class TableKeeper : public OutputKeeper {
 public:
  explicit TableKeeper(const TableWrite& write)
      : write_(write), location_(write.warehouse.LocationOf(write.name, write.table)) {}

  Owner Lock() override {
    const auto change = std::make_shared<sql::CatalogChange>(write_.warehouse.folder());
    change_ = change.get();
    StagedOutput::Restore(location_, /*clears=*/false);
    if (!Approves(change->next().tables)) return nullptr;
    for (const auto& input : write_.inputs) {
      write_.warehouse.CheckUnchanged(input->listing->declared.get(), location_);
    }
    return change;
  }

  void BeforeSwap(const fs::path& /*built*/) override { change_->CheckLock(); }
  void AfterSwap() override {}

  std::set<fs::path> Replaced(const std::set<fs::path>& /*old*/,
                              const std::set<fs::path>& written) const override {
    return written;
  }

 protected:
  virtual bool Approves(sql::SavedTables& tables) const = 0;

  const TableWrite& write_;
  fs::path location_;
  sql::CatalogChange* change_ = nullptr;
};

class CreateKeeper final : public TableKeeper {
 public:
  CreateKeeper(const TableWrite& write, IfPresent if_present)
      : TableKeeper(write),
        if_present_(if_present),
        marker_(fmt::format("{}{}", kMarkerPrefix, write.table.id)) {}

  void BeforeSwap(const fs::path& built) override {
    File::OpenToWrite(built / marker_, location_).Close();
    SyncFolder(built);
    const bool is_managed = write_.table.kind == SavedTable::kManaged;
    change_->Propose(fs::path(is_managed ? write_.name : write_.table.location) / marker_);
  }

  void AfterSwap() override {
    SyncFolder(location_.parent_path());
    change_->Confirm();
    fs::remove(location_ / marker_);
  }

 private:
  /// Only the files of the table that is replaced may be written over.
  bool Approves(sql::SavedTables& tables) const override {
    const auto old = tables.find(write_.name);
    const bool owns_files = old != tables.end() && old->second.kind != SavedTable::kView &&
                            write_.warehouse.LocationOf(write_.name, old->second) == location_ &&
                            old->second.kind == write_.table.kind;
    if (!AddTable(tables, write_.name, write_.table, if_present_)) return false;
    if (!owns_files && fs::exists(location_) &&
        (!fs::is_directory(location_) || !fs::is_empty(location_))) {
      Fail(
          "cannot write the table {} to {}, which is not empty; CREATE TABLE ... LOCATION '{}' "
          "without AS makes a table of the files that are there",
          write_.name, location_.native(), location_.native());
    }
    return true;
  }

  IfPresent if_present_;
  std::string marker_;
};

class InsertKeeper final : public TableKeeper {
 public:
  InsertKeeper(const TableWrite& write, std::vector<sql::PartitionValues> cleared)
      : TableKeeper(write), cleared_(std::move(cleared)) {}

  /// Goes by values, since another program may have written month=01 for month=1.
  std::set<fs::path> Replaced(const std::set<fs::path>& old,
                              const std::set<fs::path>& written) const override {
    std::set<sql::PartitionValues> renewed;
    for (const fs::path& folder : written) renewed.insert(ValuesOfFolder(write_.table, folder));
    std::set<fs::path> replaced;
    for (const fs::path& folder : old) {
      const sql::PartitionValues values = ValuesOfFolder(write_.table, folder);
      const auto matches = [&](const auto& some) { return std::ranges::includes(values, some); };
      if (renewed.contains(values) || std::ranges::any_of(cleared_, matches)) {
        replaced.insert(folder);
      }
    }
    return replaced;
  }

 private:
  bool Approves(sql::SavedTables& tables) const override {
    const auto found = tables.find(write_.name);
    if (found == tables.end() || found->second.id != write_.table.id) {
      Fail("another job has dropped, renamed or replaced the table {}; nothing was inserted",
           write_.name);
    }
    return true;
  }

  std::vector<sql::PartitionValues> cleared_;
};

}  // namespace

bool AddTable(sql::SavedTables& tables, const std::string& name, const SavedTable& table,
              IfPresent if_present) {
  if (const auto old = tables.find(name); old != tables.end()) {
    if (if_present == IfPresent::kSkip) return false;
    const bool is_view = old->second.kind == SavedTable::kView;
    const bool is_alike = is_view == (table.kind == SavedTable::kView);
    if (if_present == IfPresent::kFail || !is_alike) {
      Fail("the {} \"{}\" already exists; {}", is_view ? "view" : "table", name,
           is_alike ? "write CREATE OR REPLACE, or IF NOT EXISTS" : "drop it first");
    }
  }
  tables[name] = table;
  return true;
}

std::unique_ptr<OutputKeeper> KeeperOfCreate(const TableWrite& write, IfPresent if_present) {
  return std::make_unique<CreateKeeper>(write, if_present);
}

std::unique_ptr<OutputKeeper> KeeperOfInsert(const TableWrite& write,
                                             std::vector<sql::PartitionValues> cleared) {
  return std::make_unique<InsertKeeper>(write, std::move(cleared));
}

}  // namespace riffle
