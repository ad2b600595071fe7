#include <arrow/type.h>

#include "base/error.h"
#include "io/orc/orc_format.h"
#include "io/orc/orc_tail.h"
#include "io/orc/orc_types.h"
#include "io/orc/orc_vectors.h"

namespace riffle {
namespace {

/// liborc reports damage by all kinds of exceptions.
template <class Action>
auto Parsing(Action action) {
  try {
    return action();
  } catch (const std::exception& error) {
    // A missing database of time zones is no fault of the file's.
    if (std::string_view(error.what()).contains("TZDIR")) throw;
    Fail("it is cut off or damaged ({})", error.what());
  }
}

/// liborc allocates whatever size a damaged file states, and does not check the result.
class WaryPool final : public orc::MemoryPool {
 public:
  char* malloc(uint64_t bytes) override {
    if (bytes > 2 * kGiB) Fail("a part of it claims {} bytes", bytes);
    return new char[bytes];
  }
  void free(char* block) override { delete[] block; }
};

/// Adds the ids of the timestamps in `vector` that have more than six decimals.
void FindFineTimestamps(const orc::ColumnVectorBatch& vector, const orc::Type& type,
                        std::set<uint64_t>& ids) {
  std::vector<orc::ColumnVectorBatch*> children;
  if (IsTimestamp(type)) {
    const auto& nanos = static_cast<const orc::TimestampVectorBatch&>(vector).nanoseconds;
    for (uint64_t row = 0; row < vector.numElements; ++row) {
      const bool is_present = !vector.hasNulls || vector.notNull[row] != 0;
      if (is_present && nanos[row] % 1000 != 0) ids.insert(type.getColumnId());
    }
  } else if (type.getKind() == orc::STRUCT) {
    children = static_cast<const orc::StructVectorBatch&>(vector).fields;
  } else if (type.getKind() == orc::LIST) {
    children = {static_cast<const orc::ListVectorBatch&>(vector).elements.get()};
  } else if (type.getKind() == orc::MAP) {
    const auto& maps = static_cast<const orc::MapVectorBatch&>(vector);
    children = {maps.keys.get(), maps.elements.get()};
  }
  for (size_t i = 0; i < children.size(); ++i) {
    FindFineTimestamps(*children[i], *type.getSubtype(i), ids);
  }
}

/// A section is a stripe.
class OrcFile final : public TableFile {
 public:
  explicit OrcFile(const fs::path& path) {
    File::OpenToRead(path);  // For its message.
    orc::ReaderOptions options;
    options.setMemoryPool(pool_);
    reader_ = Parsing([&] { return orc::createReader(orc::readLocalFile(path), options); });
    schema_ = SchemaOf(reader_->getType(), {});
    Parsing([&] {
      is_julian_ = HasJulianDates(*reader_);
      MeasureColumns();
      ListStripes();
    });
    const std::set<uint64_t> fine = Parsing([&] { return FineTimestamps(); });
    if (!fine.empty()) schema_ = SchemaOf(reader_->getType(), fine);
  }

  bool has_exact_rows() const override { return true; }

  int64_t BytesOf(int section, int column) const override {
    return sections_[section].rows * row_bytes_[column];
  }

  void Read(int section, RowRange rows, std::span<const int> columns, const Tuning& tuning,
            const BatchSink& sink) const override {
    const int64_t step = RowsPerBatch(sections_[section], rows.size(), tuning);
    // liborc gives the columns in the file's order.
    const std::set<uint64_t> wanted(columns.begin(), columns.end());
    orc::RowReaderOptions options;
    options.include(std::list(wanted.begin(), wanted.end()))
        .range(stripes_[section].offset, 1)
        .setEnableLazyDecoding(true);
    const auto stripe = Parsing([&] { return reader_->createRowReader(options); });
    const auto next = [&](orc::ColumnVectorBatch& vectors, int64_t count) {
      if (!Parsing([&] { return stripe->next(vectors); }) || vectors.numElements < count) {
        Fail("it is damaged: a stripe has fewer rows than the footer says");
      }
    };
    // liborc may fail to skip empty strings, so it seeks only to rows that its index has.
    const int64_t stride = reader_->getRowIndexStride();
    int64_t row = stride > 0 ? rows.begin - rows.begin % stride : 0;
    if (row > 0) Parsing([&] { stripe->seekToRow(stripes_[section].first_row + row); });
    while (row < rows.begin) {
      const int64_t count = std::min(rows.begin - row, step);
      next(*stripe->createRowBatch(count), count);
      row += count;
    }
    const auto vectors = stripe->createRowBatch(step);
    VectorReader converter(is_julian_);
    for (; row < rows.end; row += step) {
      Batch batch{std::min(step, rows.end - row), {}};
      next(*vectors, batch.rows);
      for (const int column : columns) {
        const size_t place = std::distance(wanted.begin(), wanted.find(column));
        batch.columns.push_back(converter.Read(
            *static_cast<const orc::StructVectorBatch&>(*vectors).fields[place], batch.rows,
            *schema_->field(column)->type(), *reader_->getType().getSubtype(column)));
      }
      sink(std::move(batch));
    }
  }

 private:
  struct Stripe {
    uint64_t offset;
    int64_t first_row;
  };

  void MeasureColumns() {
    const auto statistics = reader_->getStatistics();
    const uint64_t rows = std::max<uint64_t>(reader_->getNumberOfRows(), 1);
    for (int column = 0; column < schema_->num_fields(); ++column) {
      const orc::Type& type = *reader_->getType().getSubtype(column);
      const uint64_t end =
          std::min<uint64_t>(type.getMaximumColumnId() + 1, statistics->getNumberOfColumns());
      uint64_t bytes = 0;
      for (uint64_t id = type.getColumnId(); id < end; ++id) {
        const orc::ColumnStatistics* part = statistics->getColumnStatistics(id);
        if (id > type.getColumnId()) bytes += part->getNumberOfValues() * sizeof(std::string_view);
        bytes += TotalLength<orc::StringColumnStatistics>(part);
        bytes += TotalLength<orc::BinaryColumnStatistics>(part);
      }
      row_bytes_.push_back(TypeOf(*schema_->field(column)->type()).width +
                           std::min<uint64_t>(bytes / rows, kGiB));
    }
  }

  template <class Kind>
  static uint64_t TotalLength(const orc::ColumnStatistics* statistics) {
    const auto* texts = dynamic_cast<const Kind*>(statistics);
    return texts != nullptr && texts->hasTotalLength() ? texts->getTotalLength() : 0;
  }

  void ListStripes() {
    int64_t first_row = 0;
    for (uint64_t i = 0; i < reader_->getNumberOfStripes(); ++i) {
      const auto stripe = reader_->getStripe(i);
      const uint64_t rows = stripe->getNumberOfRows();
      if (rows > UINT32_MAX) Fail("a stripe claims {} rows", rows);
      if (rows == 0) continue;
      stripes_.push_back({stripe->getOffset(), first_row});
      Extent& extent = sections_.emplace_back(static_cast<int64_t>(rows), 0);
      for (const int64_t bytes : row_bytes_) extent.bytes += extent.rows * bytes;
      first_row += extent.rows;
    }
    if (first_row != reader_->getNumberOfRows()) Fail("its stripes do not add up to its rows");
  }

  /// ORC stores all timestamps in nanoseconds. The first rows tell whether they are used.
  std::set<uint64_t> FineTimestamps() const {
    constexpr uint64_t kSampleRows = 10'000;
    const orc::Type& root = reader_->getType();
    std::list<uint64_t> timestamps;
    for (uint64_t id = 0; id <= root.getMaximumColumnId(); ++id) {
      if (IsTimestamp(*root.getTypeByColumnId(id))) timestamps.push_back(id);
    }
    std::set<uint64_t> fine;
    if (timestamps.empty() || reader_->hasMetadataValue("org.apache.spark.version")) return fine;
    orc::RowReaderOptions options;
    const auto sample = reader_->createRowReader(options.includeTypes(timestamps));
    const auto vectors = sample->createRowBatch(kSampleRows);
    if (sample->next(*vectors)) FindFineTimestamps(*vectors, sample->getSelectedType(), fine);
    return fine;
  }

  WaryPool pool_;
  std::unique_ptr<orc::Reader> reader_;
  bool is_julian_ = false;
  std::vector<int64_t> row_bytes_;  // Of each column, in memory.
  std::vector<Stripe> stripes_;
};

}  // namespace

std::unique_ptr<TableFile> OpenOrc(const fs::path& path) { return std::make_unique<OrcFile>(path); }

}  // namespace riffle
