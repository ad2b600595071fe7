#include "api/save_as_table.h"

#include "api/table_commands.h"
#include "io/formats.h"
#include "sql/warehouse/warehouse.h"

namespace riffle {
namespace {

using sql::SavedTable;

void RunCommand(SessionState& session, const std::string& name, const std::string& label,
                const std::function<PlanPtr()>& bind,
                const std::function<void(const TableCommand&, const PlanPtr& rows)>& run) {
  session.RunOnce(fmt::format("{:?} {}", name, label), [&] {
    session.Run([&](RankContext& /*context*/) {
      const PlanPtr rows = bind();
      session.catalog.BeginStatement();
      run(TableCommand(session, session.catalog, name, nullptr, nullptr), rows);
    });
  });
  session.catalog.DropCachesMadeOf(sql::KeyOfSaved(sql::SavedName(name)));
}

SavedTable TableOf(const WriteOptions& options) {
  SavedTable table{.kind = options.path.empty() ? SavedTable::kManaged : SavedTable::kExternal,
                   .partitioned_by = options.partition_by,
                   .buckets = options.buckets,
                   .format = options.format,
                   .options = options.options,
                   .location = options.path};
  if (!options.compression.empty()) table.options["compression"] = options.compression;
  return table;
}

/// Whether what the options say of the layout, if anything, is true of the table.
bool Describes(const WriteOptions& options, const SavedTable& table) {
  const auto agree = [](const std::vector<std::string>& said, const std::vector<std::string>& is) {
    return said.empty() || std::ranges::equal(said, is, sql::SameName);
  };
  return (options.format.empty() || FormatNamed(options.format).name == table.format) &&
         (options.buckets.count == 0 || options.buckets.count == table.buckets.count) &&
         agree(options.partition_by, table.partitioned_by) &&
         agree(options.buckets.columns, table.buckets.columns) &&
         agree(options.buckets.sorted_by, table.buckets.sorted_by);
}

}  // namespace

void SaveAsTable(SessionState& session, const std::string& name, const std::string& label,
                 const std::function<PlanPtr()>& bind, const WriteOptions& options) {
  using enum SaveMode;
  RunCommand(session, name, label, bind, [&](const TableCommand& command, const PlanPtr& rows) {
    const SavedTable* table = session.catalog.warehouse->Find(sql::SavedName(name));
    if (table != nullptr && options.mode == kError) {
      Fail("the table \"{}\" already exists; choose the mode overwrite or append", name);
    }
    if (table == nullptr || options.mode == kOverwrite || options.mode == kIgnore) {
      return command.Run(sql::ast::CreateTable{.table = TableOf(options),
                                               .replaces = options.mode == kOverwrite,
                                               .if_absent = options.mode == kIgnore},
                         rows);
    }
    if (!Describes(options, *table)) {
      Fail("the table \"{}\" has another format, other partitions or other buckets", name);
    }
    command.Run(sql::ast::Insert{.by_name = true,
                                 .overwrites = options.mode == kOverwritePartitions,
                                 .is_dynamic = true},
                rows);
  });
}

void InsertInto(SessionState& session, const std::string& name, const std::string& label,
                const std::function<PlanPtr()>& bind, SaveMode mode) {
  const bool is_dynamic = mode == SaveMode::kOverwritePartitions;
  RunCommand(session, name, label, bind, [&](const TableCommand& command, const PlanPtr& rows) {
    command.Run(sql::ast::Insert{.overwrites = mode == SaveMode::kOverwrite || is_dynamic,
                                 .is_dynamic = is_dynamic},
                rows);
  });
}

}  // namespace riffle
