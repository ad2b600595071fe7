#pragma once

#include "sql/ast.h"
#include "sql/warehouse/saved_table.h"

// The statements about saved tables and views.

namespace riffle::sql::ast {

/// PARTITION (a = 1, b): a column without a value gets the rows' own.
using Partition = std::vector<std::pair<std::string, TermPtr>>;

/// Also a view, whose columns then have no types.
struct CreateTable {
  SavedTable table;  ///< As it is written.
  QueryPtr query;
  RelationPtr like;
  bool replaces = false;
  bool if_absent = false;
};

struct Insert {
  QueryPtr query;
  Partition partition;
  Names columns;
  bool by_name = false;
  bool overwrites = false;
  bool is_dynamic = false;  ///< Whatever partitionOverwriteMode says.
};

/// TRUNCATE, or DROP PARTITION.
struct Truncate {
  std::vector<Partition> partitions;
};

/// Of a temporary view too.
struct Drop {
  bool is_view = false;
  bool if_present = false;
};

struct AddColumns {
  std::vector<SavedTable::Column> columns;
};

struct RenameTable {
  RelationPtr to;
};

/// A property without a value is removed.
struct SetProperties {
  std::map<std::string, std::optional<std::string>> properties;
};

/// The statements that tell Spark's catalog of partitions and sizes, which riffle finds by itself.
struct Relist {};

struct Inspect {
  enum What { kColumns, kDetails, kPartitions, kCreateStatement, kProperties };

  What what;
  Partition partition;
};

struct TableStatement {
  RelationPtr table;
  std::variant<CreateTable, Insert, Truncate, Drop, AddColumns, RenameTable, SetProperties, Relist,
               Inspect>
      form;
};

}  // namespace riffle::sql::ast
