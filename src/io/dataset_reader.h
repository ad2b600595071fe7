#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "io/column_summary.h"
#include "io/struct_members.h"
#include "io/table_file.h"

namespace riffle {

/// Some rows of one of a dataset's files, counted through all its sections.
struct FilePiece {
  int file;
  RowRange rows;
};

struct OpenFile {
  /// Calls action(section, its rows that lie within `rows`, the rows before the section).
  void ForEachSection(RowRange rows,
                      const std::function<void(int, RowRange, int64_t)>& action) const;

  /// Of a column or member of the file.
  const TypePtr& TypeAt(int place) const;

  int index;
  std::shared_ptr<const TableFile> file;
  StructMembers members;  ///< Only if the dataset has some.
  std::vector<int64_t> section_ends;
  std::vector<int> places;  ///< In the file, of each column that a scan may ask for; or -1.
  std::string version;      ///< Differs once the file has been replaced or changed.
};

/// What a Dataset keeps from query to query.
struct DatasetCache {
  /// Not thread-safe.
  static DatasetCache& Of(const Dataset& dataset);
  ~DatasetCache();

  std::mutex mutex;
  std::map<int, std::shared_ptr<const OpenFile>> files;
  int64_t file_bytes = 0;  ///< Taken from an allowance that all datasets share.
  std::map<int, ColumnSummary> summaries;
};

/// Reads the files of a dataset as if each had the dataset's columns and types. Thread-safe.
class DatasetReader {
 public:
  DatasetReader(const Dataset& dataset, int threads);

  const Dataset& dataset() const { return dataset_; }
  TypePtr TypeOfColumn(int column) const;

  /// Takes a file whose sections are this rank's share of it, and are read whole. Not thread-safe.
  void Adopt(int index, std::shared_ptr<const TableFile> file);
  const OpenFile* Adopted(int index) const;

  /// The last few files stay open, since a footer is costly to parse and many splits share one.
  std::shared_ptr<const OpenFile> Open(int index) const;

  /// Collective. Row numbers need this if the dataset's rows are not exact: it counts those of the
  /// pieces that this rank will read. All ranks' pieces together must be the whole dataset.
  void CountRows(RankContext& context, const std::vector<FilePiece>& pieces);

  /// Errors name the file, unless they come from the sink.
  void Read(const FilePiece& piece, std::span<const int> columns, const Tuning& tuning,
            const LazySink& sink) const;

  /// Up to `rows` rows from the start of a piece; no more of the file is decoded than they need.
  Batch Peek(const FilePiece& piece, std::span<const int> columns, int64_t rows,
             const Tuning& tuning) const;

  /// In the dataset's type.
  ColumnBounds BoundsOf(const OpenFile& file, int section, int column) const;
  int64_t BytesOf(const OpenFile& file, int section, int column) const;

  /// The value that every row of a file has in a column that the file does not hold.
  Column ValueOutsideFile(int file, int column) const;

 private:
  std::shared_ptr<const OpenFile> OpenOrReuse(int index) const;

  /// What a column of row numbers gives for the first row of a file.
  int64_t FirstNumber(int file, int column) const;

  const Dataset& dataset_;
  DatasetCache& cache_;
  size_t capacity_;
  std::vector<int64_t> rows_before_;                    // Of each file.
  std::map<std::pair<int, int64_t>, int64_t> counted_;  // Where a piece truly begins in its file.
  std::map<int, std::shared_ptr<const OpenFile>> adopted_;
  mutable std::mutex mutex_;
  mutable std::deque<std::shared_ptr<const OpenFile>> recent_;
};

}  // namespace riffle
