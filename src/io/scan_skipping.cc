#include "io/scan_skipping.h"

#include "base/bytes.h"
#include "base/error.h"
#include "columns/take.h"

namespace riffle {
namespace {

/// Appends the columns that BoundsColumn lists.
void AddBounds(const DatasetReader& reader, const OpenFile& open, int column, Batch& bounds) {
  const Column unknown = Column::AllNull(TypeOf(*reader.TypeOfColumn(column)), 1);
  std::vector<Column> least;
  std::vector<Column> greatest;
  const Column has_no_nulls = Column::Fixed(1, bounds.rows);
  const Column has_only_nulls = Column::Fixed(1, bounds.rows);
  for (int section = 0; section < bounds.rows; ++section) {
    const auto [range, nulls] = reader.BoundsOf(open, section, column);
    least.push_back(range.size > 0 ? range.Slice(0, 1) : unknown);
    greatest.push_back(range.size > 0 ? range.Slice(1, 1) : unknown);
    has_no_nulls.as<bool>()[section] = nulls == 0;
    has_only_nulls.as<bool>()[section] = nulls == open.file->sections()[section].rows;
  }
  bounds.columns.insert(bounds.columns.end(),
                        {Concatenate(least), Concatenate(greatest), has_no_nulls, has_only_nulls});
}

std::vector<SizedPiece> SectionsOfFile(const DatasetReader& reader, int file,
                                       const RowTest& exclusion) {
  const auto open = reader.Open(file);
  const std::vector<Extent>& sections = open->file->sections();
  Batch bounds{std::ssize(sections), {}};
  for (const int column : exclusion.columns) AddBounds(reader, *open, column, bounds);
  const PoolVector<uint32_t> excluded = exclusion.select(bounds);

  std::vector<SizedPiece> runs;
  for (uint32_t section = 0; section < sections.size(); ++section) {
    if (sections[section].rows == 0 || std::ranges::binary_search(excluded, section)) continue;
    const int64_t begin = open->section_ends[section] - sections[section].rows;
    if (runs.empty() || runs.back().piece.rows.end != begin) {
      runs.push_back({{file, {begin, begin}}, 0});
    }
    runs.back().piece.rows.end += sections[section].rows;
    runs.back().bytes += sections[section].bytes;
  }
  return runs;
}

bool IsInPath(const Dataset& dataset, int column) {
  const std::optional<HiddenColumn> hidden = dataset.HiddenAt(column);
  return hidden ? hidden == kFilePath || hidden == kFileName : dataset.IsInNoFile(column);
}

/// A row for each file, of a column that its path gives.
Column ValuesOf(const DatasetReader& reader, int column, Rows files) {
  const Dataset& dataset = reader.dataset();
  if (!dataset.HiddenAt(column)) return Take(dataset.folder_values.at(column).column, files);
  std::vector<Column> values(files.size());
  std::ranges::transform(files, values.begin(),
                         [&](int file) { return reader.ValueOutsideFile(file, column); });
  return Concatenate(values);
}

}  // namespace

std::vector<SizedPiece> FilesToRead(const DatasetReader& reader, std::vector<RowTest>& tests) {
  const Dataset& dataset = reader.dataset();
  PoolVector<uint32_t> files;
  for (uint32_t file = 0; file < dataset.paths.size(); ++file) {
    if (dataset.extents[file].rows > 0) files.push_back(file);
  }
  const auto is_settled = [&](const RowTest& test) {
    const auto is_named = [&](int column) { return IsInPath(dataset, column); };
    if (!std::ranges::all_of(test.columns, is_named)) return false;
    if (files.empty()) return true;
    Batch values{std::ssize(files), {}};
    for (const int column : test.columns) values.columns.push_back(ValuesOf(reader, column, files));
    try {
      PoolVector<uint32_t> passed = test.select(values);
      for (uint32_t& file : passed) file = files[file];
      files = std::move(passed);
      return true;
    } catch (const Error&) {
      return false;  // Another test may keep the offending rows from it.
    }
  };
  std::vector<RowTest> open_tests;
  for (RowTest& test : tests) {
    if (!is_settled(test)) open_tests.push_back(std::move(test));
  }
  tests = std::move(open_tests);

  std::vector<SizedPiece> pieces;
  pieces.reserve(files.size());
  for (const int file : files) {
    pieces.push_back({{file, {0, dataset.extents[file].rows}}, dataset.extents[file].bytes});
  }
  return pieces;
}

std::vector<SizedPiece> SectionsToRead(RankContext& context, const DatasetReader& reader,
                                       const std::vector<SizedPiece>& files,
                                       const RowTest& exclusion) {
  Communicator& comm = context.comm;
  const int64_t first = ShareBegin(files.size(), comm.size(), comm.rank());
  std::vector<std::vector<SizedPiece>> runs(ShareBegin(files.size(), comm.size(), comm.rank() + 1) -
                                            first);
  context.ForEachTask(runs.size(), [&](int64_t task) {
    runs[task] = SectionsOfFile(reader, files[first + task].piece.file, exclusion);
  });
  ByteWriter out;
  for (const auto& of_file : runs) {
    for (const SizedPiece& run : of_file) out.Put(run);
  }
  std::vector<SizedPiece> all;
  for (const std::string& bytes : comm.AllGather(out.view())) {
    for (ByteReader in(bytes); !in.done();) all.push_back(in.Get<SizedPiece>());
  }
  return all;
}

}  // namespace riffle
