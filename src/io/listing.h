#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/hive_path.h"
#include "riffle/options.h"

namespace riffle {

struct RankContext;

struct ListedFile {
  static void Fields(auto& self, auto visit) { visit(self.path, self.root_length, self.table); }

  std::string path;
  size_t root_length = 0;  ///< The path's folders after this many bytes may name columns.
  std::string table;       ///< Of an input PATH:/table, with its slash.
};

/// The columns that a catalog states for a table. Its files are fitted to them.
struct DeclaredTable {
  SchemaPtr schema;
  int folder_columns = 0;  ///< So many of the last ones come from key=value folders.
  Buckets buckets;
};

/// What is known of a table before any of its files is opened. The same on every rank.
struct Listing {
  struct FolderColumn {
    std::string name;
    TypedValues values;  ///< With a row for each file.
  };

  /// Collective. Finds the data files that files, folders and globs stand for: inputs in the order
  /// given, and the files of each in natural order. The ranks share the folders of a large table.
  /// Fails on an input that yields no file, unless the table is declared.
  static std::shared_ptr<const Listing> Of(RankContext& context, std::vector<std::string> inputs,
                                           ReadOptions options,
                                           std::shared_ptr<const DeclaredTable> declared = {});

  std::vector<std::string> inputs;  ///< As they were given.
  ReadOptions options;
  std::shared_ptr<const DeclaredTable> declared;  ///< May be null.
  std::vector<ListedFile> files;
  std::vector<FolderColumn> folder_columns;
};

/// The data files of one input, in no order, as this process alone finds them.
std::vector<std::string> PathsOf(const std::string& input);

/// The file, folder or glob of an input, without the :/table that may follow it.
std::string WithoutTable(const std::string& input);

}  // namespace riffle
