#include "io/scan.h"

#include <cmath>
#include <ranges>

#include <arrow/type.h>

#include "io/bucket_share.h"
#include "io/input_watch.h"
#include "io/row_picker.h"
#include "io/scan_sample.h"
#include "io/scan_skipping.h"
#include "io/text/text_scan.h"

namespace riffle {
namespace {

int64_t RowsIn(const std::vector<SizedPiece>& pieces) {
  int64_t rows = 0;
  for (const SizedPiece& sized : pieces) rows += sized.piece.rows.size();
  return rows;
}

std::vector<std::string> FilesOf(const Dataset& dataset, const std::vector<SizedPiece>& pieces) {
  std::vector<std::string> paths;
  for (const SizedPiece& sized : pieces) {
    const std::string& path = dataset.paths[sized.piece.file];
    if (paths.empty() || paths.back() != path) paths.push_back(path);
  }
  return paths;
}

/// The share of the dataset's bytes that some columns take, judged by the start of a piece.
double ShareOfBytes(const DatasetReader& reader, const FilePiece& piece,
                    const std::vector<int>& columns) {
  const auto open = reader.Open(piece.file);
  double share = 1;
  open->ForEachSection({piece.rows.begin, piece.rows.begin + 1}, [&](int section, auto...) {
    double bytes = 0;
    for (const int column : columns) bytes += reader.BytesOf(*open, section, column);
    share = bytes / std::max<int64_t>(1, open->file->sections()[section].bytes);
  });
  return share;
}

/// Whether the request has row numbers that the files' footers do not tell.
bool MustCountRows(const ScanRequest& request) {
  const Dataset& dataset = *request.dataset;
  return !dataset.has_exact_rows &&
         std::ranges::any_of(RowPicker(request.tests, request.columns).columns(),
                             [&](int column) { return IsRowNumber(dataset.HiddenAt(column)); });
}

class ScanSource final : public Source {
 public:
  ScanSource(const RankContext& context, ScanRequest request, std::unique_ptr<DatasetReader> reader,
             Splits splits, Owner watch)
      : Source(request.schema, splits.extents),
        watch_(std::move(watch)),
        request_(std::move(request)),
        reader_(std::move(reader)),
        tuning_(context.tuning) {
    // Text has no rows that are cheap to peek at.
    const double passing =
        request_.dataset->text ? 1 : ArrangeTests(*reader_, splits, tuning_, request_.tests);
    has_exact_rows_ = splits.has_exact_rows && request_.tests.empty() && !request_.dataset->text;
    pieces_ = std::move(splits.pieces);
    double byte_share = 1;
    if (!pieces_.empty() &&
        request_.columns != FirstIndices(request_.dataset->schema->num_fields())) {
      const FilePiece& middle = pieces_[pieces_.size() / 2][0];
      byte_share = ShareOfBytes(*reader_, middle, request_.columns);
      // A file sizes its batches by all its columns, and one without a footer only guesses at each.
      if (reader_->Open(middle.file)->file->has_exact_rows()) {
        const std::vector<int> read = RowPicker(request_.tests, request_.columns).columns();
        tuning_.batch_bytes /= std::clamp(ShareOfBytes(*reader_, middle, read), 1e-4, 1.0);
      }
      tuning_.batch_rows = std::min(tuning_.batch_rows, kQueryBatchRows);
    }
    for (Extent& split : splits_) {
      split.rows = static_cast<int64_t>(std::ceil(split.rows * passing));
      split.bytes = static_cast<int64_t>(std::ceil(split.bytes * passing * byte_share));
    }
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    std::vector<int> wanted(columns.size());
    std::ranges::transform(columns, wanted.begin(), [&](int i) { return request_.columns[i]; });
    RowPicker picker(request_.tests, std::move(wanted));
    for (const FilePiece& piece : pieces_[split]) {
      reader_->Read(piece, picker.columns(), tuning_, [&](const LazyBatch& lazy) {
        Batch batch = picker.Pick(lazy);
        if (batch.rows > 0) sink(std::move(batch));
      });
    }
  }

 private:
  /// Expressions make many columns of a batch, which should all stay in the L2 cache.
  static constexpr int64_t kQueryBatchRows = 32 * kKiB;

  Owner watch_;
  ScanRequest request_;
  std::unique_ptr<DatasetReader> reader_;
  std::vector<std::vector<FilePiece>> pieces_;
  Tuning tuning_;
};

}  // namespace

DatasetScan Scan(RankContext& context, ScanRequest request) {
  const Dataset& dataset = *request.dataset;
  auto reader = std::make_unique<DatasetReader>(dataset, context.threads);
  const bool must_count = MustCountRows(request);
  std::vector<RowTest> no_tests;
  std::vector<SizedPiece> pieces = FilesToRead(*reader, must_count ? no_tests : request.tests);
  if (!request.exclusion.columns.empty() && !dataset.text && !must_count) {
    pieces = SectionsToRead(context, *reader, pieces, request.exclusion);
  }
  int64_t skipped_rows = -RowsIn(pieces);
  for (const Extent& file : dataset.extents) skipped_rows += file.rows;
  const int readers = dataset.is_on_root_only ? 1 : context.comm.size();
  const BucketShare buckets(context.comm, dataset, request.buckets);
  const std::vector<SizedPiece> share =
      request.buckets > 0 ? buckets.Own(pieces)
                          : ShareOf(*reader, pieces, context.comm.rank(), readers);
  Owner watch = WatchInputs(context, FilesOf(dataset, share));
  for (auto& [index, file] : OpenTextShares(context, dataset, share)) {
    reader->Adopt(index, std::move(file));
  }
  std::vector<int> bucket_starts;
  Splits splits = request.buckets > 0 ? buckets.PlanSplits(context, *reader, share, bucket_starts)
                                      : PlanSplits(context, *reader, share);
  if (must_count) {
    auto all = splits.pieces | std::views::join;
    reader->CountRows(context, {all.begin(), all.end()});
  }
  return {std::make_unique<ScanSource>(context, std::move(request), std::move(reader),
                                       std::move(splits), std::move(watch)),
          skipped_rows, std::move(bucket_starts)};
}

}  // namespace riffle
