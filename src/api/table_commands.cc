#include "api/table_commands.h"

#include <arrow/type.h>

#include "api/sql_script.h"
#include "base/record_file.h"
#include "exec/executor.h"
#include "exec/saved_stages.h"
#include "io/checkpoint.h"
#include "plan/builders.h"
#include "plan/optimizer/optimizer.h"
#include "sql/binder/binder.h"
#include "sql/descriptions.h"
#include "sql/warehouse/catalog_store.h"
#include "sql/warehouse/new_tables.h"

namespace riffle {
namespace {

namespace ast = sql::ast;
using sql::SavedTable;
using sql::SavedTables;

SavedTable& ToChange(SavedTables& tables, const std::string& name) {
  sql::TableNamed(tables, name);
  return tables[name];
}

void CheckHasFiles(const std::string& name, const SavedTable& table) {
  if (table.kind == SavedTable::kView) Fail("{} is a view, not a table", name);
}

}  // namespace

TableCommand::TableCommand(SessionState& session, sql::Catalog& catalog, std::string_view name,
                           const sql::Place* place, std::string* explanation)
    : session_(session),
      context_(*session.context),
      catalog_(catalog),
      warehouse_(sql::WarehouseOf(catalog, "a saved table")),
      name_(sql::SavedName(name)),
      place_(place),
      explanation_(explanation) {}

void TableCommand::Run(const ast::CreateTable& create, PlanPtr rows) const {
  const IfPresent if_present = create.replaces    ? IfPresent::kReplace
                               : create.if_absent ? IfPresent::kSkip
                                                  : IfPresent::kFail;
  const bool is_view = create.table.kind == SavedTable::kView;
  Placed([&] { sql::CheckSavedName(name_); });
  if (create.if_absent && warehouse_.Find(name_) != nullptr) return;
  if (create.query && !is_view) rows = sql::Bind(catalog_, *create.query);
  if (rows) rows = Writable(rows);
  TableWrite write{warehouse_, name_};
  SavedTable& table = write.table;
  Placed([&] {
    table = is_view ? sql::DefineView(catalog_, name_, create.table, *create.query)
                    : sql::DefineTable(context_, catalog_, name_, Copied(create), rows.get());
  });
  const fs::path location = warehouse_.LocationOf(name_, table);
  const auto add = [&](SavedTables& tables) { AddTable(tables, name_, table, if_present); };
  if (!rows && table.kind != SavedTable::kManaged) {
    return Change([&](SavedTables& tables) {
      add(tables);
      if (!is_view && explanation_ == nullptr && !fs::exists(location) &&
          !sql::IsPattern(location)) {
        fs::create_directories(location);
      }
    });
  }
  Placed([&] {
    SavedTables trial = warehouse_.tables();
    add(trial);
  });
  rows = rows ? sql::BindInsert(catalog_, name_, table, {.by_name = true}, rows)
              : sql::PlanEmpty(table);
  Write(write, rows, SaveMode::kOverwrite, *KeeperOfCreate(write, if_present));
  if (explanation_ != nullptr) Change(add);
}

/// The table as it is written, with what LIKE takes from another.
SavedTable TableCommand::Copied(const ast::CreateTable& create) const {
  SavedTable table = create.table;
  if (!create.like) return table;
  const std::string model_name = sql::BindTableName(catalog_, *create.like);
  if (!catalog_.IsSaved(model_name)) Fail("there is no saved table \"{}\" to copy", model_name);
  const SavedTable& model = *warehouse_.Find(sql::SavedName(model_name));
  table.columns = model.columns;
  if (table.partitioned_by.empty()) table.partitioned_by = model.partitioned_by;
  if (table.buckets.count == 0) table.buckets = model.buckets;
  if (table.format.empty()) {
    table.format = model.format;
    table.options.insert(model.options.begin(), model.options.end());
  }
  return table;
}

void TableCommand::Run(const ast::Insert& insert, PlanPtr rows) const {
  const SavedTable& table = TableWithFiles();
  sql::PartitionValues fixed;
  bool is_dynamic = false;
  Placed([&] {
    rows = sql::BindInsert(catalog_, name_, table, insert, rows);
    fixed = sql::BindPartition(catalog_, name_, table, insert.partition);
    is_dynamic = fixed.size() < table.partitioned_by.size() &&
                 (insert.is_dynamic || OverwritesDynamically(table));
  });
  if (!insert.overwrites) return Insert(table, rows, SaveMode::kAppend, {});
  if (is_dynamic) return Insert(table, rows, SaveMode::kOverwritePartitions, {});
  Insert(table, rows, fixed.empty() ? SaveMode::kOverwrite : SaveMode::kOverwritePartitions,
         {fixed});
}

bool TableCommand::OverwritesDynamically(const SavedTable& table) const {
  std::string mode = sql::SettingOf(catalog_, "spark.sql.sources.partitionOverwriteMode");
  for (const auto& [key, value] : table.options) {
    if (sql::SameName(key, "partitionOverwriteMode")) mode = sql::Lower(value);
  }
  if (!mode.empty() && mode != "static" && mode != "dynamic") {
    Fail("partitionOverwriteMode is static or dynamic, not \"{}\"", mode);
  }
  return mode == "dynamic";
}

void TableCommand::Run(const ast::Truncate& truncate) const {
  const SavedTable& table = TableWithFiles();
  std::vector<sql::PartitionValues> cleared;
  Placed([&] {
    if (table.kind == SavedTable::kExternal) {
      Fail("will not delete files of the external table {}; INSERT OVERWRITE replaces them", name_);
    }
    for (const ast::Partition& partition : truncate.partitions) {
      cleared.push_back(sql::BindPartition(catalog_, name_, table, partition));
      if (cleared.back().size() < partition.size()) Fail("each partition column needs a value");
    }
  });
  Insert(table, sql::PlanEmpty(table),
         cleared[0].empty() ? SaveMode::kOverwrite : SaveMode::kOverwritePartitions, cleared);
}

void TableCommand::Run(const ast::Drop& drop) const {
  if (drop.if_present && warehouse_.Find(name_) == nullptr) return;
  Change([&](SavedTables& tables) {
    if (drop.if_present && !tables.contains(name_)) return;
    const bool is_view = sql::TableNamed(tables, name_).kind == SavedTable::kView;
    if (is_view != drop.is_view) {
      Fail("{} is a {}; write DROP {}", name_, is_view ? "view" : "table",
           is_view ? "VIEW" : "TABLE");
    }
    tables.erase(name_);
  });
}

void TableCommand::Run(const ast::AddColumns& add) const {
  Placed([&] {
    for (const SavedTable::Column& column : add.columns) {
      if (!column.fallback.empty()) Fail("DEFAULT is not supported for a column that is added");
      sql::CheckNewColumn(catalog_, column);
    }
  });
  Change([&](SavedTables& tables) {
    SavedTable& table = ToChange(tables, name_);
    CheckHasFiles(name_, table);
    table.columns.insert(table.columns.begin() + table.first_partition_column(),
                         add.columns.begin(), add.columns.end());
    sql::CheckSavedTable(name_, table);
  });
}

void TableCommand::Run(const ast::RenameTable& rename) const {
  const std::string new_name = sql::SavedName(sql::BindTableName(catalog_, *rename.to));
  Change([&](SavedTables& tables) {
    sql::CheckSavedName(new_name);
    if (!tables.emplace(new_name, sql::TableNamed(tables, name_)).second) {
      Fail("the table \"{}\" already exists", new_name);
    }
    tables.erase(name_);
  });
}

void TableCommand::Run(const ast::SetProperties& set) const {
  Change([&](SavedTables& tables) {
    auto& properties = ToChange(tables, name_).properties;
    for (const auto& [key, value] : set.properties) {
      properties.erase(key);
      if (value) properties[key] = *value;
    }
  });
}

void TableCommand::Run(const ast::Relist& /*relist*/) const { TableWithFiles(); }

void TableCommand::Placed(const std::function<void()>& step) const {
  if (place_ == nullptr) return step();
  sql::At(*place_, step);
}

const SavedTable& TableCommand::TableWithFiles() const {
  Placed([&] { CheckHasFiles(name_, sql::TableNamed(warehouse_.tables(), name_)); });
  return *warehouse_.Find(name_);
}

void TableCommand::Insert(const SavedTable& table, const PlanPtr& rows, SaveMode mode,
                          std::vector<sql::PartitionValues> cleared) const {
  TableWrite write{warehouse_, name_, table};
  Write(write, rows, mode, *KeeperOfInsert(write, std::move(cleared)));
}

void TableCommand::Write(TableWrite& write, const PlanPtr& rows, SaveMode mode,
                         OutputKeeper& keeper) const {
  const SavedTable& table = write.table;
  const fs::path location = warehouse_.LocationOf(name_, table);
  if (context_.comm.is_root() && table.kind == SavedTable::kExternal &&
      (fs::is_regular_file(location) || sql::IsPattern(location))) {
    Fail("cannot write to the table {}: its location {} is not a folder", name_, location.native());
  }
  // The slash makes it a folder even if its name ends in .parquet.
  const WriteOptions output{.path = location / "",
                            .format = table.format,
                            .mode = mode,
                            .partition_by = table.partitioned_by,
                            .options = sql::WriterOptionsOf(table),
                            .buckets = table.buckets};
  const PlanPtr plan = Optimize(context_, rows);
  if (explanation_ != nullptr) {
    *explanation_ += sql::DescribeTree(*plan) + '\n' + Explain(context_, plan, output);
    return;
  }
  if (mode != SaveMode::kAppend) write.inputs = DatasetsOf(*plan);
  Execute(context_, session_.profile, plan, output, &keeper);
  if (table.kind == SavedTable::kManaged) NoteWarehouse();
  catalog_.ForgetFilesAt(location);
}

/// With a checkpoint, the catalog notes a number that the checkpoint has been told before.
void TableCommand::Change(const std::function<void(SavedTables&)>& edit) const {
  constexpr size_t kKeptChanges = 256;
  if (explanation_ != nullptr) return Placed([&] { edit(warehouse_.Imagined()); });
  if (!context_.comm.is_root()) return;
  sql::CatalogChange change(warehouse_.folder());
  std::vector<std::string>& changes = change.next().changes;
  if (context_.checkpoint != nullptr) {
    // A kill can leave the note of the statement before.
    const fs::path note = context_.checkpoint->scratch_folder() /
                          fmt::format("catalog-change-{}", catalog_.statements);
    NoteWarehouse();
    if (std::ranges::contains(changes, ReadRecord(note).value_or(""))) return;
    if (changes.size() >= kKeptChanges) changes.erase(changes.begin());
    WriteRecord(note, changes.emplace_back(sql::NewTableId()));
  }
  Placed([&] {
    edit(change.next().tables);
    change.Commit();
  });
}

/// A resumed job must not write a table again because a later statement has dropped or changed it.
void TableCommand::NoteWarehouse() const {
  if (context_.checkpoint == nullptr || !context_.comm.is_root()) return;
  context_.checkpoint->NoteOutput(fs::weakly_canonical(warehouse_.folder()), "");
}

}  // namespace riffle
