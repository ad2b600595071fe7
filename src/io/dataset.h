#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "columns/source.h"
#include "comm/rank_context.h"
#include "io/hidden_columns.h"
#include "io/listing.h"
#include "io/struct_members.h"

namespace riffle {

struct DatasetCache;
struct TextTable;

/// Some or all files of a table and what their footers say, as every rank knows them.
struct Dataset {
  enum Care {
    kStrict,
    kTolerant,  ///< A file that cannot be read gives no rows, and is noted in `faults`.
    kTrial,     ///< The same, for columns only: text is not read through and nothing is printed.
  };

  /// Collective. All files of the inputs.
  static std::shared_ptr<const Dataset> Discover(RankContext& context,
                                                 const std::vector<std::string>& inputs,
                                                 const ReadOptions& options);

  /// Collective. The ranks share the footers of `files`, which are places in the listing, in order.
  /// Their columns are merged by name, unless the table is declared.
  static std::shared_ptr<const Dataset> Open(RankContext& context,
                                             std::shared_ptr<const Listing> listing,
                                             const std::vector<uint32_t>& files, Care care);

  /// A scan finds the hidden columns after those of the schema, and then the members.
  int PlaceOf(HiddenColumn column) const;
  std::optional<HiddenColumn> HiddenAt(int column) const;
  const std::shared_ptr<arrow::Field>& FieldAt(int column) const;
  SchemaPtr SchemaWithHidden() const;

  /// Whether only folders give the column.
  bool IsInNoFile(int column) const;

  std::shared_ptr<const Listing> listing;
  std::string format;
  std::vector<std::string> paths;
  std::vector<std::string> tables;  ///< Within each file; mostly empty.
  std::vector<Extent> extents;      ///< Of each file.
  bool has_exact_rows = true;       ///< Whether all files state the rows of each section.

  /// The files' columns, then those that key=value folders give.
  SchemaPtr schema;
  int stored_columns = 0;  ///< How many of them some file has.
  StructMembers members;   ///< None unless all files are Parquet, which can read them alone.

  /// By column, what the folders say, with a row for each file. A file that has the column wins.
  std::map<int, TypedValues> folder_values;
  std::vector<int> folder_columns;  ///< The column of each of the listing's.

  std::map<uint32_t, std::string> faults;  ///< By place in the listing.

  std::shared_ptr<const TextTable> text;  ///< Null unless some files are text.
  bool is_on_root_only = false;           ///< Standard input: only the root can open the file.

  mutable std::shared_ptr<DatasetCache> cache;  ///< What scans keep from query to query.
};

/// The places of all files of a listing.
std::vector<uint32_t> AllFiles(const Listing& listing);

/// Runs `action`, and names the file in any error that it throws.
void ReadingFile(const std::string& path, const std::function<void()>& action);

}  // namespace riffle
