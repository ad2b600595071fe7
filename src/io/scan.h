#pragma once

#include <memory>

#include "io/dataset.h"

namespace riffle {

/// Chooses rows by some columns of a dataset.
struct RowTest {
  std::vector<int> columns;

  /// Gets those columns, and gives the rows that pass, in order. Thread-safe.
  std::function<PoolVector<uint32_t>(const Batch&)> select;

  bool can_fail = false;        ///< It then sees only rows that have passed all tests before it.
  bool is_optional = false;     ///< It is then dropped if nearly all rows pass.
  bool runs_user_code = false;  ///< It is then not tried on a sample.
};

/// What a test of bounds gets for each of its columns, with a row for each section of a file.
enum BoundsColumn {
  kLeast,     ///< No value is less; NULL if that is not known.
  kGreatest,  ///< No value is greater, but for NaN.
  kHasNoNulls,
  kHasOnlyNulls,
  kBoundsColumns,
};

struct ScanRequest {
  std::shared_ptr<const Dataset> dataset;
  std::vector<int> columns;  ///< Of the dataset, hidden ones too.
  SchemaPtr schema;          ///< Of those.
  std::vector<RowTest> tests;

  /// If it has columns, selects by their bounds the sections that hold no wanted row.
  RowTest exclusion;

  /// Unless 0, a rank gets the whole files of a run of so many buckets (bucket_names.h).
  int buckets = 0;
};

struct DatasetScan {
  std::unique_ptr<Source> source;
  int64_t skipped_rows = 0;        ///< On all ranks: those that folders and statistics rule out.
  std::vector<int> bucket_starts;  ///< The first split of each of the rank's buckets, and the end.
};

/// Collective. This rank's share of the rows that are not skipped: a contiguous run of them, as
/// large as every other rank's whatever the files and row groups are.
DatasetScan Scan(RankContext& context, ScanRequest request);

}  // namespace riffle
