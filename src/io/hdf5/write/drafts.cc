#include "io/hdf5/write/drafts.h"

#include <arrow/type.h>

#include "base/archive.h"

namespace riffle::hdf5 {
namespace {

struct BlockPlace {
  int64_t rows;
  int64_t index_offset;
};

ArraySummary Summarize(const ColumnArray& array, const Cells& cells) {
  const std::string_view bytes = cells.bytes.view();
  uint32_t longest = 0;
  for (size_t i = 1; i < cells.ends.size(); ++i) {
    longest = std::max(longest, cells.ends[i] - cells.ends[i - 1]);
  }
  return {.bytes = std::ssize(bytes),
          .longest_bytes = longest,
          .has_true = array.is_mask() && bytes.contains('\1'),
          .has_zero_byte = array.is_text() && bytes.contains('\0')};
}

class Writer final : public SegmentEncoder {
 public:
  Writer(SchemaPtr schema, std::span<const ColumnArray> arrays, OutputStream& out)
      : schema_(std::move(schema)),
        arrays_(arrays),
        out_(out),
        summary_{.arrays = std::vector<ArraySummary>(arrays.size())} {}

  void Add(const Batch& batch) override {
    std::vector<int64_t> offsets = {out_.size()};
    for (int column = 0; column < schema_->num_fields(); ++column) {
      Flatten(batch.columns[column], schema_->field(column)->type(), [&](const Cells& cells) {
        const size_t array = offsets.size() - 1;
        summary_.arrays[array].Add(Summarize(arrays_[array], cells));
        Write(std::span(cells.ends));
        out_.Write(cells.bytes.view());
        offsets.push_back(out_.size());
      });
    }
    blocks_.push_back({batch.rows, out_.size()});
    Write(std::span(offsets));
    summary_.rows += batch.rows;
  }

  std::string Finish() override {
    Write(std::span(blocks_));
    out_.Write(Archive(blocks_.size()));
    return Archive(summary_);
  }

 private:
  template <class T>
  void Write(std::span<T> values) {
    out_.Write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }

  SchemaPtr schema_;
  std::span<const ColumnArray> arrays_;
  OutputStream& out_;
  DraftSummary summary_;
  std::vector<BlockPlace> blocks_;
};

template <class T>
PoolVector<T> ReadValues(const File& file, int64_t offset, size_t count) {
  PoolVector<T> values(count);
  file.ReadAt(offset, reinterpret_cast<char*>(values.data()), count * sizeof(T));
  return values;
}

}  // namespace

void ArraySummary::Add(const ArraySummary& other) {
  bytes += other.bytes;
  longest_bytes = std::max(longest_bytes, other.longest_bytes);
  has_true |= other.has_true;
  has_zero_byte |= other.has_zero_byte;
}

std::unique_ptr<SegmentEncoder> DraftWriter(SchemaPtr schema, std::span<const ColumnArray> arrays,
                                            OutputStream& out) {
  return std::make_unique<Writer>(std::move(schema), arrays, out);
}

DraftReader::DraftReader(std::span<const DraftFile> drafts, std::span<const ColumnArray> arrays,
                         RowRange rows, int most_open)
    : drafts_(drafts), arrays_(arrays), open_(drafts.size()) {
  int64_t row = 0;
  for (int draft = 0; draft < std::ssize(drafts) && row < rows.end; ++draft) {
    if (row + drafts[draft].rows <= rows.begin || drafts[draft].rows == 0) {
      row += drafts[draft].rows;
      continue;
    }
    const auto file = std::make_shared<File>(File::OpenToRead(drafts[draft].path));
    if (most_open-- > 0) open_[draft] = file;
    const int64_t end = file->Size() - sizeof(size_t);
    const size_t count = ReadValues<size_t>(*file, end, 1)[0];
    for (const auto& block :
         ReadValues<BlockPlace>(*file, end - count * sizeof(BlockPlace), count)) {
      blocks_.push_back({draft, {row, row + block.rows}, block.index_offset});
      row += block.rows;
    }
  }
}

std::vector<DraftReader::Block>::const_iterator DraftReader::BlockOf(int64_t row) const {
  return std::ranges::upper_bound(blocks_, row, {},
                                  [](const Block& block) { return block.rows.end; });
}

std::vector<RowRange> DraftReader::Pieces(RowRange rows) const {
  std::vector<RowRange> pieces;
  for (auto block = BlockOf(rows.begin); rows.size() > 0; ++block) {
    pieces.push_back({rows.begin, std::min(rows.end, block->rows.end)});
    rows.begin = pieces.back().end;
  }
  return pieces;
}

DraftReader::Place DraftReader::PlaceOf(int array, int64_t row) const {
  const Block& block = *BlockOf(row);
  std::shared_ptr<const File> file = open_[block.draft];
  if (!file) file = std::make_shared<File>(File::OpenToRead(drafts_[block.draft].path));
  const auto ends = ReadValues<int64_t>(*file, block.index_offset + array * sizeof(int64_t), 2);
  return {file, block.rows, ends[0], ends[1] - ends[0]};
}

char* DraftReader::ReadFixed(int array, RowRange rows, char* out) const {
  const int64_t row_bytes = arrays_[array].cells_per_row() * TypeOf(*arrays_[array].element).width;
  for (const RowRange piece : Pieces(rows)) {
    const Place place = PlaceOf(array, piece.begin);
    const int64_t bytes = piece.size() * row_bytes;
    if (place.bytes == 0) {
      std::memset(out, 0, bytes);
    } else {
      place.file->ReadAt(place.offset + (piece.begin - place.rows.begin) * row_bytes, out, bytes);
    }
    out += bytes;
  }
  return out;
}

Cells DraftReader::ReadVariable(int array, RowRange piece) const {
  const Place place = PlaceOf(array, piece.begin);
  const int64_t cells = arrays_[array].cells_per_row();
  const auto end_offset = [&](int64_t row) {
    return place.offset + (row - place.rows.begin) * cells * sizeof(uint32_t);
  };
  auto ends = ReadValues<uint32_t>(*place.file, end_offset(piece.begin), piece.size() * cells + 1);
  const uint32_t first = ends[0];
  for (uint32_t& end : ends) end -= first;
  const int64_t bytes_offset = end_offset(place.rows.end) + sizeof(uint32_t);
  return {place.file->ReadAt(bytes_offset + first, ends.back()), std::move(ends)};
}

}  // namespace riffle::hdf5
