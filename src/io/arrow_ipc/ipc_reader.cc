#include <arrow/array/array_base.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <sys/mman.h>

#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "io/arrow_ipc/ipc_format.h"

namespace riffle {
namespace {

constexpr int64_t kSectionBytes = 4 * kMiB;

arrow::ipc::IpcReadOptions ReadOptions() {
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.memory_pool = pool::ForArrow();
  options.use_threads = false;
  return options;
}

/// The file is mapped, since one record batch may be larger than memory. A section is a run of
/// record batches, whose rows are estimated; a stream has no index and is one section.
class IpcFile final : public TableFile {
 public:
  explicit IpcFile(const fs::path& path) {
    const auto file = Check(arrow::io::MemoryMappedFile::Open(path, arrow::io::FileMode::READ));
    mapped_ = Check(file->ReadAt(0, Check(file->GetSize())));
    is_stream_ = !std::string_view(*mapped_).starts_with("ARROW1");
    int64_t rows = 0;
    int64_t count = 1;
    if (is_stream_) {
      const auto reader = OpenStream();
      schema_ = LogicalSchema(*reader->schema());
      while (const auto batch = Check(reader->Next())) {
        rows += batch->num_rows();
        ForgetPages();
      }
    } else {
      const auto reader = OpenFile();
      schema_ = LogicalSchema(*reader->schema());
      rows = Check(reader->CountRows());
      record_batches_ = reader->num_record_batches();
      count = std::min(record_batches_, CeilDiv(mapped_->size(), kSectionBytes));
    }
    int64_t row_bytes = 0;
    for (const ColumnType& type : TypesOf(*schema_)) row_bytes += type.width;
    for (int64_t i = 0; i < count && rows > 0; ++i) {
      const int64_t share =
          std::max<int64_t>(1, ShareBegin(rows, count, i + 1) - ShareBegin(rows, count, i));
      sections_.push_back({share, std::max(share * row_bytes, mapped_->size() / count)});
    }
    ForgetPages();
  }

  void Read(int section, RowRange rows, std::span<const int> columns, const Tuning& tuning,
            const BatchSink& sink) const override {
    const int64_t step = RowsPerBatch(sections_[section], sections_[section].rows, tuning);
    // Moves `rows` on to count from the next record batch.
    const auto emit = [&](const arrow::RecordBatch& batch) {
      const RowRange inside{std::max<int64_t>(rows.begin, 0), std::min(rows.end, batch.num_rows())};
      if (inside.size() > 0) Emit(batch, inside, step, columns, sink);
      rows = {rows.begin - batch.num_rows(), rows.end - batch.num_rows()};
    };
    if (is_stream_) {
      for (const auto reader = OpenStream(); rows.end > 0; ForgetPages()) {
        const auto batch = Check(reader->Next());
        if (!batch) Fail("it changed while the job was running");
        emit(*batch);
      }
      return;
    }

    const auto reader = OpenFile();
    arrow::RecordBatchVector batches;
    __int128 true_rows = 0;
    const auto first_batch = [&](int i) {
      return ShareBegin(record_batches_, sections_.size(), i);
    };
    for (int64_t i = first_batch(section); i < first_batch(section + 1); ++i) {
      true_rows += batches.emplace_back(Check(reader->ReadRecordBatch(i)))->num_rows();
    }
    const auto scaled = [&](int64_t row) -> int64_t {
      return row * true_rows / sections_[section].rows;
    };
    rows = {scaled(rows.begin), scaled(rows.end)};
    for (const auto& batch : batches) emit(*batch);
    ForgetPages();
  }

 private:
  void Emit(const arrow::RecordBatch& source, RowRange rows, int64_t step,
            std::span<const int> columns, const BatchSink& sink) const {
    Check(source.Validate());
    // Checking a slice of a nested or coded column checks all of its children, so that is done
    // once.
    const auto is_flat = [&](int column) {
      return source.column_data(column)->child_data.empty() &&
             !source.column_data(column)->dictionary;
    };
    for (const int column : columns) {
      if (!is_flat(column)) Check(source.column(column)->ValidateFull());
    }
    for (int64_t begin = rows.begin; begin < rows.end; begin += step) {
      Batch batch{std::min(step, rows.end - begin), {}};
      for (const int column : columns) {
        const auto slice = source.column(column)->Slice(begin, batch.rows);
        if (is_flat(column)) Check(slice->ValidateFull());
        batch.columns.push_back(FromArrow(slice, schema_->field(column)->type()));
      }
      sink(std::move(batch));
      if (source.num_rows() > step) ForgetPages();
    }
  }

  std::shared_ptr<arrow::ipc::RecordBatchFileReader> OpenFile() const {
    const auto bytes = std::make_shared<arrow::io::BufferReader>(mapped_);
    auto reader = arrow::ipc::RecordBatchFileReader::Open(bytes, ReadOptions());
    if (!reader.ok()) Fail("it is cut off or damaged ({})", reader.status().message());
    return *reader;
  }

  std::shared_ptr<arrow::RecordBatchReader> OpenStream() const {
    const auto bytes = std::make_shared<arrow::io::BufferReader>(mapped_);
    return Check(arrow::ipc::RecordBatchStreamReader::Open(bytes, ReadOptions()));
  }

  /// Keeps the mapped pages from adding up in the process's resident memory.
  void ForgetPages() const {
    madvise(const_cast<uint8_t*>(mapped_->data()), mapped_->size(), MADV_DONTNEED);
  }

  std::shared_ptr<arrow::Buffer> mapped_;
  bool is_stream_ = false;
  int64_t record_batches_ = 0;
};

}  // namespace

std::unique_ptr<TableFile> OpenIpc(const fs::path& path) { return std::make_unique<IpcFile>(path); }

}  // namespace riffle
