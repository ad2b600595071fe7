#pragma once

#include <functional>
#include <memory>

#include "io/output_keeper.h"
#include "sql/binder/saved_tables.h"

// What ties the commit of a table's files to the catalog of its warehouse.

namespace riffle {

struct Dataset;

namespace sql {
class Warehouse;
}

/// A write to a saved table. Its keeper refers to it.
struct TableWrite {
  const sql::Warehouse& warehouse;
  std::string name;
  sql::SavedTable table;

  /// What is read to make the rows. Overwriting one that has changed since would lose that change.
  std::vector<std::shared_ptr<const Dataset>> inputs;
};

/// What CREATE does if the name is taken.
enum class IfPresent { kFail, kSkip, kReplace };

/// Puts a table into `tables`. False if it is to be skipped.
bool AddTable(sql::SavedTables& tables, const std::string& name, const sql::SavedTable& table,
              IfPresent if_present);

/// Adds the table to the catalog as its folder is swapped in.
std::unique_ptr<OutputKeeper> KeeperOfCreate(const TableWrite& write, IfPresent if_present);

/// Refuses the rows if the table has been dropped or replaced. With the mode
/// kOverwritePartitions, the partitions that match one of `cleared` go; without any, those written.
std::unique_ptr<OutputKeeper> KeeperOfInsert(const TableWrite& write,
                                             std::vector<sql::PartitionValues> cleared);

}  // namespace riffle
