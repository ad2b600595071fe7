#include "io/scan.h"

#include <cmath>
#include <deque>
#include <mutex>

#include <arrow/type.h>

#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "columns/take.h"
#include "io/formats.h"

namespace riffle {
namespace {

struct Piece {
  int file;
  RowRange rows;  // Counted through all sections of the file.
};

/// Keeps the last few files open, since a footer is costly to parse and many splits share one.
class OpenFiles {
 public:
  struct Entry {
    int index;
    std::shared_ptr<const TableFile> file;
    std::vector<int64_t> section_ends;
  };

  OpenFiles(std::shared_ptr<const Dataset> dataset, int threads)
      : dataset_(std::move(dataset)), capacity_(threads + 1) {}

  std::shared_ptr<const Entry> Get(int index) {
    {
      const std::lock_guard lock(mutex_);
      for (const auto& entry : entries_) {
        if (entry->index == index) return entry;
      }
    }
    auto entry =
        std::make_shared<Entry>(index, OpenTableFile(dataset_->paths[index], dataset_->format));
    int64_t rows = 0;
    for (const Extent& section : entry->file->sections()) {
      entry->section_ends.push_back(rows += section.rows);
    }
    if (rows != dataset_->extents[index].rows) Fail("it changed while the job was running");
    const std::lock_guard lock(mutex_);
    if (entries_.size() == capacity_) entries_.pop_front();
    return entries_.emplace_back(entry);
  }

 private:
  std::shared_ptr<const Dataset> dataset_;
  size_t capacity_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<const Entry>> entries_;
};

/// Calls action(section, its rows that lie within `rows`, the rows before the section).
template <class Action>
void ForEachSection(const OpenFiles::Entry& entry, RowRange rows, Action action) {
  const std::vector<int64_t>& ends = entry.section_ends;
  for (size_t i = std::ranges::upper_bound(ends, rows.begin) - ends.begin(); i < ends.size(); ++i) {
    const int64_t before = i == 0 ? 0 : ends[i - 1];
    if (before >= rows.end) return;
    const RowRange inside{std::max(rows.begin, before) - before,
                          std::min(rows.end, ends[i]) - before};
    if (inside.size() > 0) action(i, inside, before);
  }
}

int64_t BytesOf(const Extent& extent, int64_t rows) {
  return std::llround(static_cast<double>(extent.bytes) * rows / extent.rows);
}

/// Cuts the files into equal shares by their weight, and returns that of one rank.
std::vector<Piece> ShareOf(const std::vector<Extent>& files, int rank, int ranks) {
  const auto weight = [](const Extent& file) { return file.bytes + file.rows; };
  int64_t total = 0;
  for (const Extent& file : files) total += weight(file);
  std::vector<Piece> pieces;
  int64_t before = 0;
  for (int index = 0; index < files.size(); before += weight(files[index++])) {
    const Extent& file = files[index];
    if (file.rows == 0) continue;
    const auto first_row_of = [&](int owner) {
      const int64_t into =
          std::clamp<int64_t>(ShareBegin(total, ranks, owner) - before, 0, weight(file));
      return static_cast<int64_t>(static_cast<__int128>(into) * file.rows / weight(file));
    };
    const RowRange rows{first_row_of(rank), first_row_of(rank + 1)};
    if (rows.size() > 0) pieces.push_back({index, rows});
  }
  return pieces;
}

struct Splits {
  /// Joins small pieces, so that batches are full.
  void Add(const Piece& piece, int64_t bytes, int64_t least_bytes) {
    if (extents.empty() || extents.back().bytes + bytes > least_bytes) {
      extents.emplace_back();
      pieces.emplace_back();
    }
    extents.back() += {piece.rows.size(), bytes};
    pieces.back().push_back(piece);
  }

  std::vector<Extent> extents;
  std::vector<std::vector<Piece>> pieces;
};

Splits PlanSplits(const RankContext& context, const Dataset& dataset, OpenFiles& files) {
  const std::vector<Piece> share =
      ShareOf(dataset.extents, context.comm.rank(), context.comm.size());
  int64_t share_bytes = 0;
  for (const Piece& piece : share) {
    share_bytes += BytesOf(dataset.extents[piece.file], piece.rows.size());
  }
  // Reading part of a section repeats some work, so it is cut only to keep all threads busy.
  const int64_t least_bytes = context.tuning.split_bytes;
  const int64_t most_bytes = std::max(least_bytes, share_bytes / (2 * context.threads - 1));

  Splits splits;
  for (const Piece& piece : share) {
    const int64_t bytes = BytesOf(dataset.extents[piece.file], piece.rows.size());
    if (bytes <= least_bytes) {
      splits.Add(piece, bytes, least_bytes);
      continue;
    }
    ReadingFile(dataset.paths[piece.file], [&] {
      const auto entry = files.Get(piece.file);
      ForEachSection(*entry, piece.rows, [&](int section, RowRange rows, int64_t before) {
        const Extent& extent = entry->file->sections()[section];
        const int64_t cuts =
            std::clamp<int64_t>(CeilDiv(BytesOf(extent, rows.size()), most_bytes), 1, rows.size());
        for (int64_t cut = 0; cut < cuts; ++cut) {
          const RowRange part{before + rows.begin + ShareBegin(rows.size(), cuts, cut),
                              before + rows.begin + ShareBegin(rows.size(), cuts, cut + 1)};
          splits.Add({piece.file, part}, BytesOf(extent, part.size()), least_bytes);
        }
      });
    });
  }
  return splits;
}

/// Row `row` of `values`, `count` times.
Column Repeated(const Column& values, int row, int64_t count) {
  Column one = values.Slice(row, 1);
  one.validity = {};
  const Buffer zeros = Buffer::Filled(count * sizeof(uint32_t), 0);
  Column column = one.layout == Column::kText ? Column::Coded(count, std::make_shared<Column>(one))
                                              : Take(one, Rows(zeros.as<uint32_t>(), count));
  if (column.layout == Column::kCoded) column.values = zeros;
  if (values.IsNull(row)) column.validity = Buffer::Filled(count, 0);
  return column;
}

class ScanSource final : public Source {
 public:
  ScanSource(std::shared_ptr<const Dataset> dataset, Splits splits,
             std::unique_ptr<OpenFiles> files, const Tuning& tuning)
      : Source(dataset->schema, std::move(splits.extents)),
        dataset_(std::move(dataset)),
        pieces_(std::move(splits.pieces)),
        files_(std::move(files)),
        tuning_(tuning) {}

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    for (const Piece& piece : pieces_[split]) {
      // An error from further down the pipeline is not this file's.
      std::exception_ptr downstream;
      const auto guarded_sink = [&](Batch batch) {
        try {
          sink(std::move(batch));
        } catch (...) {
          downstream = std::current_exception();
          throw;
        }
      };
      try {
        ReadingFile(dataset_->paths[piece.file], [&] { ReadPiece(piece, columns, guarded_sink); });
      } catch (...) {
        std::rethrow_exception(downstream ? downstream : std::current_exception());
      }
    }
  }

 private:
  /// The column's place in a file, or -1. Columns of one name are matched in their order.
  int FindInFile(int column, const arrow::Schema& file_schema) const {
    const std::string& name = schema()->field(column)->name();
    const auto occurrence = std::ranges::count_if(schema()->GetAllFieldIndices(name),
                                                  [&](int other) { return other < column; });
    std::vector<int> places = file_schema.GetAllFieldIndices(name);
    std::ranges::sort(places);
    return occurrence < places.size() ? places[occurrence] : -1;
  }

  void ReadPiece(const Piece& piece, std::span<const int> columns, const BatchSink& sink) const {
    const auto entry = files_->Get(piece.file);
    const arrow::Schema& file_schema = *entry->file->schema();
    std::vector<int> places;
    std::vector<int> stored;
    for (const int column : columns) {
      const int place = FindInFile(column, file_schema);
      if (place >= 0 && std::ranges::count(stored, place) == 0) stored.push_back(place);
      places.push_back(place < 0 ? -1 : std::ranges::find(stored, place) - stored.begin());
    }
    const auto conform = [&](const Batch& read) {
      Batch batch{read.rows, {}};
      for (size_t i = 0; i < columns.size(); ++i) {
        const TypePtr& type = schema()->field(columns[i])->type();
        const auto folders = dataset_->folder_values.find(columns[i]);
        if (places[i] >= 0) {
          batch.columns.push_back(
              Cast(read.columns[places[i]], file_schema.field(stored[places[i]])->type(), type));
        } else if (folders != dataset_->folder_values.end()) {
          const auto& [folder_type, values] = folders->second;
          batch.columns.push_back(Cast(Repeated(values, piece.file, read.rows), folder_type, type));
        } else {
          batch.columns.push_back(Column::AllNull(TypeOf(*type), read.rows));
        }
      }
      sink(std::move(batch));
    };
    ForEachSection(*entry, piece.rows, [&](int section, RowRange rows, int64_t /*before*/) {
      entry->file->Read(section, rows, stored, tuning_, conform);
    });
  }

  std::shared_ptr<const Dataset> dataset_;
  std::vector<std::vector<Piece>> pieces_;
  std::unique_ptr<OpenFiles> files_;
  Tuning tuning_;
};

}  // namespace

std::unique_ptr<Source> Scan(RankContext& context, const std::shared_ptr<const Dataset>& dataset) {
  auto files = std::make_unique<OpenFiles>(dataset, context.threads);
  Splits splits = PlanSplits(context, *dataset, *files);
  return std::make_unique<ScanSource>(dataset, std::move(splits), std::move(files), context.tuning);
}

}  // namespace riffle
