#include "io/dataset_reader.h"

#include <atomic>
#include <numeric>

#include <arrow/type.h>
#include <sys/stat.h>

#include "base/archive.h"
#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "columns/take.h"
#include "io/formats.h"
#include "io/schema_merge.h"

namespace riffle {
namespace {

/// For the footers that all datasets keep. A file counts as at least a 64th, for its descriptors.
constexpr int64_t kMostKeptBytes = 16 * kMiB;
std::atomic<int64_t> kept_bytes = 0;

int64_t CostOfKeeping(const TableFile& file) {
  constexpr int64_t kBytesPerChunk = 800;
  return std::max(kMostKeptBytes / 64,
                  kBytesPerChunk * file.schema()->num_fields() * std::ssize(file.sections()));
}

std::string VersionOf(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) FailWithErrno("read", path);
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

void PlaceMembers(const Dataset& dataset, OpenFile& open) {
  if (dataset.members.fields.empty()) return;
  open.members = {open.file->schema()->fields(), open.file->schema()->num_fields()};
  open.places.resize(open.places.size() + dataset.members.fields.size(), -1);
  for (const auto& [whole, first] : dataset.members.first_of) {
    const auto stored = open.members.first_of.find(open.places[whole]);
    if (stored == open.members.first_of.end()) continue;
    const std::vector<int> places =
        MatchFields(dataset.FieldAt(whole)->type()->fields(), open.TypeAt(stored->first)->fields());
    std::ranges::transform(places, open.places.begin() + first,
                           [&](int place) { return place < 0 ? -1 : stored->second + place; });
  }
}

std::shared_ptr<OpenFile> Opened(const Dataset& dataset, int index,
                                 std::shared_ptr<const TableFile> file) {
  auto opened = std::make_shared<OpenFile>(index, std::move(file));
  opened->places = MatchFields(dataset.schema->fields(), opened->file->schema()->fields());
  opened->places.resize(dataset.PlaceOf(kHiddenColumns), -1);
  for (const int column : dataset.folder_columns) {
    if (dataset.IsInNoFile(column)) opened->places[column] = -1;
  }
  PlaceMembers(dataset, *opened);
  int64_t rows = 0;
  for (const Extent& section : opened->file->sections()) {
    opened->section_ends.push_back(rows += section.rows);
  }
  return opened;
}

/// The one row of `value`, `count` times.
Column Repeated(const Column& value, int64_t count) {
  Column one = Decoded(value);
  one.validity = {};
  Column column = Column::Coded(count, std::make_shared<Column>(one));
  std::fill_n(column.codes(), count, 0);
  if (value.IsNull(0)) column.validity = Buffer::Filled(count, 0);
  return column;
}

/// The numbers of some of `count` rows, which start at `first`.
Column RowNumbers(int64_t first, int64_t count, const Selection& selected) {
  Column column = Column::Fixed(sizeof(int64_t), selected ? std::ssize(*selected) : count);
  auto* numbers = column.as<int64_t>();
  if (selected) {
    std::ranges::transform(*selected, numbers, [&](uint32_t row) { return first + row; });
  } else {
    std::iota(numbers, numbers + count, first);
  }
  return column;
}

}  // namespace

void OpenFile::ForEachSection(RowRange rows,
                              const std::function<void(int, RowRange, int64_t)>& action) const {
  const std::vector<int64_t>& ends = section_ends;
  for (size_t i = std::ranges::upper_bound(ends, rows.begin) - ends.begin(); i < ends.size(); ++i) {
    const int64_t before = i == 0 ? 0 : ends[i - 1];
    if (before >= rows.end) return;
    const RowRange inside{std::max(rows.begin, before) - before,
                          std::min(rows.end, ends[i]) - before};
    if (inside.size() > 0) action(i, inside, before);
  }
}

const TypePtr& OpenFile::TypeAt(int place) const {
  const arrow::FieldVector& columns = file->schema()->fields();
  return (place < columns.size() ? columns[place] : members.fields[place - columns.size()])->type();
}

DatasetCache& DatasetCache::Of(const Dataset& dataset) {
  if (!dataset.cache) dataset.cache = std::make_shared<DatasetCache>();
  return *dataset.cache;
}

DatasetCache::~DatasetCache() { kept_bytes -= file_bytes; }

DatasetReader::DatasetReader(const Dataset& dataset, int threads)
    : dataset_(dataset), cache_(DatasetCache::Of(dataset)), capacity_(threads + 1) {
  int64_t rows = 0;
  for (const Extent& file : dataset.extents) {
    rows_before_.push_back(std::exchange(rows, rows + file.rows));
  }
}

TypePtr DatasetReader::TypeOfColumn(int column) const { return dataset_.FieldAt(column)->type(); }

void DatasetReader::Adopt(int index, std::shared_ptr<const TableFile> file) {
  adopted_[index] = Opened(dataset_, index, std::move(file));
}

const OpenFile* DatasetReader::Adopted(int index) const {
  return adopted_.contains(index) ? adopted_.at(index).get() : nullptr;
}

std::shared_ptr<const OpenFile> DatasetReader::Open(int index) const {
  if (adopted_.contains(index)) return adopted_.at(index);
  {
    const std::lock_guard lock(mutex_);
    for (const auto& file : recent_) {
      if (file->index == index) return file;
    }
  }
  std::shared_ptr<const OpenFile> file;
  ReadingFile(dataset_.paths[index], [&] { file = OpenOrReuse(index); });
  const std::lock_guard lock(mutex_);
  if (recent_.size() == capacity_) recent_.pop_front();
  return recent_.emplace_back(file);
}

std::shared_ptr<const OpenFile> DatasetReader::OpenOrReuse(int index) const {
  const std::string& path = dataset_.paths[index];
  const std::string version = VersionOf(path);
  {
    const std::lock_guard lock(cache_.mutex);
    const auto kept = cache_.files.find(index);
    if (kept != cache_.files.end() && kept->second->version == version) return kept->second;
  }
  const auto opened = Opened(dataset_, index,
                             OpenTableFile(path, dataset_.format, dataset_.tables[index],
                                           dataset_.listing->options.options));
  opened->version = version;
  const int64_t rows = opened->section_ends.empty() ? 0 : opened->section_ends.back();
  if (rows != dataset_.extents[index].rows) Fail("it changed while the job was running");

  const int64_t cost = CostOfKeeping(*opened->file);
  const std::lock_guard lock(cache_.mutex);
  if (!cache_.files.contains(index)) {
    if (kept_bytes + cost > kMostKeptBytes) return opened;
    kept_bytes += cost;
    cache_.file_bytes += cost;
  }
  return cache_.files[index] = opened;
}

Column DatasetReader::ValueOutsideFile(int file, int column) const {
  if (const auto hidden = dataset_.HiddenAt(column)) {
    return HiddenValueOf(dataset_.paths[file], *hidden);
  }
  const TypePtr type = TypeOfColumn(column);
  const auto folders = dataset_.folder_values.find(column);
  if (folders == dataset_.folder_values.end()) return Column::AllNull(TypeOf(*type), 1);
  return Cast(folders->second.column.Slice(file, 1), folders->second.type, type);
}

int64_t DatasetReader::FirstNumber(int file, int column) const {
  return dataset_.HiddenAt(column) == kRowIndex ? rows_before_[file] : 0;
}

void DatasetReader::CountRows(RankContext& context, const std::vector<FilePiece>& pieces) {
  struct Count {
    int64_t file;
    int64_t rows;
  };
  Communicator& comm = context.comm;
  const auto [before, total] = comm.PrefixSum(std::ssize(pieces));
  std::vector<int64_t> rows(pieces.size());
  context.ForEachTask(pieces.size(), [&](int64_t i) {
    if (before + i + 1 == total) return;  // No row comes after the last piece.
    Read(pieces[i], {}, context.tuning, [&](const LazyBatch& batch) {
      comm.ThrowIfStopped();
      rows[i] += batch.rows;
    });
  });
  std::vector<Count> own;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (own.empty() || own.back().file != pieces[i].file) own.push_back({pieces[i].file, 0});
    own.back().rows += rows[i];
  }
  std::vector<int64_t> file_rows(dataset_.paths.size());
  const std::vector<std::string> all = comm.AllGather(Archive(own));
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (rank != comm.rank()) {
      for (const Count& count : Unarchive<std::vector<Count>>(all[rank])) {
        file_rows[count.file] += count.rows;
      }
      continue;
    }
    for (size_t i = 0; i < pieces.size(); ++i) {
      counted_[{pieces[i].file, pieces[i].rows.begin}] = file_rows[pieces[i].file];
      file_rows[pieces[i].file] += rows[i];
    }
  }
  std::exclusive_scan(file_rows.begin(), file_rows.end(), rows_before_.begin(), int64_t{0});
}

void DatasetReader::Read(const FilePiece& piece, std::span<const int> columns, const Tuning& tuning,
                         const LazySink& sink) const {
  const auto open = Open(piece.file);
  const std::string& path = dataset_.paths[piece.file];
  std::vector<int> stored;
  std::vector<int> places;  // In `stored`.
  for (const int column : columns) {
    const int place = open->places[column];
    places.push_back(place < 0 ? -1 : std::ssize(stored));
    if (place >= 0) stored.push_back(place);
  }
  const auto counted = counted_.find({piece.file, piece.rows.begin});
  int64_t next_row = counted == counted_.end() ? piece.rows.begin : counted->second;
  const auto conformed = [&](const LazyBatch& read, int i, const Selection& selected) {
    if (IsRowNumber(dataset_.HiddenAt(columns[i]))) {
      return RowNumbers(FirstNumber(piece.file, columns[i]) + next_row, read.rows, selected);
    }
    if (places[i] < 0) {
      return Repeated(ValueOutsideFile(piece.file, columns[i]),
                      selected ? std::ssize(*selected) : read.rows);
    }
    const Column column = read.take(places[i], selected);
    const TypePtr& from = open->TypeAt(stored[places[i]]);
    const TypePtr to = TypeOfColumn(columns[i]);
    return from->Equals(to) ? column : Cast(Expanded(column), SpeltLike(from, to), to);
  };

  std::exception_ptr downstream;
  const auto guarded_sink = [&](const LazyBatch& read) {
    try {
      sink({read.rows, [&](int i, const Selection& selected) {
              Column column;
              ReadingFile(path, [&] { column = conformed(read, i, selected); });
              return column;
            }});
      next_row += read.rows;
    } catch (...) {
      downstream = std::current_exception();
      throw;
    }
  };
  try {
    ReadingFile(path, [&] {
      open->ForEachSection(piece.rows, [&](int section, RowRange rows, int64_t /*before*/) {
        open->file->ReadLazily(section, rows, stored, tuning, guarded_sink);
      });
    });
  } catch (...) {
    std::rethrow_exception(downstream ? downstream : std::current_exception());
  }
}

Batch DatasetReader::Peek(const FilePiece& piece, std::span<const int> columns, int64_t rows,
                          const Tuning& tuning) const {
  std::vector<ColumnType> types;
  types.reserve(columns.size());
  for (const int column : columns) types.push_back(TypeOf(*TypeOfColumn(column)));
  // Wide rows must not fill the memory.
  const Extent& whole = dataset_.extents[piece.file];
  rows = std::min(rows, 1 + 4 * kMiB / (1 + whole.bytes / whole.rows));
  std::vector<Batch> batches;
  const RowRange first{piece.rows.begin, std::min(piece.rows.end, piece.rows.begin + rows)};
  Read({piece.file, first}, columns, tuning,
       [&](const LazyBatch& lazy) { batches.push_back(lazy.TakeAll(columns.size())); });
  return batches.empty() ? Batch::Empty(types) : Concatenate(batches);
}

ColumnBounds DatasetReader::BoundsOf(const OpenFile& file, int section, int column) const {
  if (IsRowNumber(dataset_.HiddenAt(column))) {
    const int64_t end = FirstNumber(file.index, column) + file.section_ends[section];
    const Column range = Column::Fixed(sizeof(int64_t), 2);
    range.as<int64_t>()[0] = end - file.file->sections()[section].rows;
    range.as<int64_t>()[1] = end - 1;
    return {range, 0};
  }
  const int place = file.places[column];
  try {
    if (place < 0) {
      const Column value = ValueOutsideFile(file.index, column);
      if (value.IsNull(0)) return {.nulls = file.file->sections()[section].rows};
      return {Decoded(Repeated(value, 2)), 0};
    }
    ColumnBounds bounds = file.file->BoundsOf(section, place);
    if (bounds.range.size > 0) {
      // Merging schemas only widens types, which keeps the order of their values.
      bounds.range = Cast(bounds.range, file.TypeAt(place), TypeOfColumn(column));
    }
    return bounds;
  } catch (const Error&) {
    return {};  // A bound need not be a value, so it need not fit the type.
  }
}

int64_t DatasetReader::BytesOf(const OpenFile& file, int section, int column) const {
  const int place = file.places[column];
  if (place >= 0) return file.file->BytesOf(section, place);
  const ColumnType type = TypeOf(*TypeOfColumn(column));
  return file.file->sections()[section].rows * (type.is_variable() ? sizeof(uint32_t) : type.width);
}

}  // namespace riffle
