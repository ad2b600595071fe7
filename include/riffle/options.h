#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace riffle {

/// What a job may use. Zero and empty values are taken from the affinity mask, the cgroup and
/// Slurm.
struct SessionOptions {
  int64_t memory_bytes = 0;  ///< For all ranks on one node together.
  int threads = 0;           ///< For each rank.
  std::string scratch;       ///< The folder that spills go to.
  std::string checkpoint;    ///< The folder that finished stages are saved in; none if empty.
  std::string command;       ///< Names the job in that folder: only the same one resumes from it.
  std::string warehouse;     ///< The folder of saved tables and views; none if empty.
  std::vector<std::string> plugins;  ///< Shared libraries of user functions.
  bool shows_progress = false;       ///< On standard error, for jobs longer than a second.
};

/// A reader's or writer's options, by Spark's names.
using FormatSettings = std::map<std::string, std::string>;

struct ReadOptions {
  std::string format;      ///< By default found from the extension or the first bytes.
  FormatSettings options;  ///< "schema" among them.
};

struct SortOrder {
  std::string column;
  bool descending = false;
  bool nulls_first = true;
};

enum class JoinType { kInner, kLeft, kRight, kFull, kSemi, kAnti, kCross };
inline constexpr std::array kJoinTypeNames = {"inner", "left", "right", "full",
                                              "semi",  "anti", "cross"};

enum class JoinStrategy { kAuto, kBroadcast, kHash, kMerge };
inline constexpr std::array kJoinStrategyNames = {"auto", "broadcast", "hash", "merge"};

/// Two columns that must be equal. If they have the same name, the result has one of them.
struct JoinKey {
  std::string left;
  std::string right;
};

struct JoinOptions {
  std::vector<JoinKey> on;  ///< Empty for a cross join, and only then.
  JoinType type = JoinType::kInner;
  JoinStrategy strategy = JoinStrategy::kAuto;
};

enum class SaveMode { kError, kOverwrite, kOverwritePartitions, kAppend, kIgnore };
inline constexpr std::array kSaveModeNames = {"error", "overwrite", "overwrite-partitions",
                                              "append", "ignore"};

/// Files that each hold the rows of one value of Spark's hash of `columns`, modulo `count`.
struct Buckets {
  int count = 0;  ///< 0 for none.
  std::vector<std::string> columns;
  std::vector<std::string> sorted_by;
};

struct WriteOptions {
  /// One file if it has a format's extension, else a folder of parts; empty for standard output.
  std::string path;
  std::string format;       ///< By default that of the extension; Parquet for a folder.
  std::string compression;  ///< By default the format's own choice.
  SaveMode mode = SaveMode::kError;
  std::vector<std::string> partition_by;  ///< Columns to turn into key=value folders.
  FormatSettings options;
  Buckets buckets;
};

struct SqlOptions {
  std::string script_name = "query";              ///< What messages call the text.
  std::map<std::string, std::string> parameters;  ///< The values of :name.
  ReadOptions read;                               ///< For the paths that queries name.
  WriteOptions output;  ///< For the last statement's rows; those of others are printed.
  bool only_explains = false;
  bool starts_afresh = false;  ///< Reads the clock and lists files again, as a shell needs.
};

}  // namespace riffle
