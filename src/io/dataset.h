#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "columns/source.h"
#include "comm/rank_context.h"
#include "io/hive_path.h"
#include "riffle/options.h"

namespace riffle {

struct DatasetCache;
struct TextTable;

/// The files of a table, as every rank knows them.
struct Dataset {
  /// Collective. The root lists the files, and the ranks share the reading of their footers.
  /// Columns are merged by name.
  static std::shared_ptr<const Dataset> Discover(RankContext& context,
                                                 const std::vector<std::string>& inputs,
                                                 const ReadOptions& options);

  std::vector<std::string> inputs;  ///< As they were given.
  std::string format;
  FormatSettings settings;  ///< The reader's options, as they were given.
  std::vector<std::string> paths;
  std::vector<Extent> extents;  ///< Of each file.

  /// The files' columns, then those that key=value folders give.
  SchemaPtr schema;
  int stored_columns = 0;  ///< How many of them some file has.

  /// By column, what the folders say, with a row for each file. A file that has the column wins.
  std::map<int, TypedValues> folder_values;

  std::shared_ptr<const TextTable> text;  ///< Null unless some files are text.
  bool is_on_root_only = false;           ///< Standard input: only the root can open the file.

  mutable std::shared_ptr<DatasetCache> cache;  ///< What scans keep from query to query.
};

/// Runs `action`, and names the file in any error that it throws.
void ReadingFile(const std::string& path, const std::function<void()>& action);

}  // namespace riffle
