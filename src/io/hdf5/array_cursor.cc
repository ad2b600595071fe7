#include "io/hdf5/array_cursor.h"

#include <array>

#include "base/error.h"
#include "io/hdf5/chunk.h"
#include "io/hdf5/decode.h"
#include "io/hdf5/virtual_sources.h"

namespace riffle::hdf5 {
namespace {

using Coordinates = std::array<hsize_t, H5S_MAX_RANK>;

class ContiguousCursor final : public ArrayCursor {
 public:
  explicit ContiguousCursor(const StoredArray& array) : array_(array) {
    const int64_t bytes = array.rows() * array.row_type.size;
    if (array.address < 0 || array.address > array.holder->Size() - bytes) {
      Fail("it lies beyond the end of the file");
    }
  }

  Buffer Read(RowRange rows) override {
    const int64_t size = array_.row_type.size;
    return array_.holder->ReadAt(array_.address + rows.begin * size, rows.size() * size);
  }

 private:
  const StoredArray& array_;
};

/// Decodes chunks on the calling thread, and keeps those of the band that it is in.
class ChunkCursor final : public ArrayCursor {
 public:
  ChunkCursor(const StoredArray& array, bool is_frugal)
      : array_(array),
        places_(array.ChunkPlaces()),
        is_frugal_(is_frugal),
        chunks_(array.chunks_per_band()) {
    if (places_ == nullptr) dataset_ = array.Reopen();
  }

  Buffer Read(RowRange rows) override {
    // Below this many reads for each band, holding it takes little more than the reads do.
    constexpr int64_t kFewReads = 4;
    const int64_t step = array_.chunk_rows();
    const bool keeps_whole = !is_frugal_ || chunks_.size() == 1 || step <= kFewReads * rows.size();
    Buffer bytes = Buffer::Allocate(rows.size() * array_.row_type.size);
    for (int64_t row = rows.begin; row < rows.end;) {
      if (std::exchange(band_, row / step) != row / step) std::ranges::fill(chunks_, nullptr);
      const RowRange part{row % step, std::min(step, rows.end - band_ * step)};
      for (size_t i = 0; i < chunks_.size(); ++i) {
        if (!chunks_[i]) chunks_[i] = Load(i);
        Copy(i, part, bytes.data() + (row - rows.begin) * array_.row_type.size);
        if (part.end == step || (!keeps_whole && chunks_[i]->is_whole())) chunks_[i] = nullptr;
      }
      row += part.size();
    }
    return bytes;
  }

 private:
  Coordinates CornerOf(int64_t chunk) const {
    Coordinates corner{static_cast<hsize_t>(band_ * array_.chunk_rows())};
    for (size_t i = array_.shape.size() - 1; i > 0; --i) {
      const int64_t across = CeilDiv(array_.shape[i], array_.chunk_shape[i]);
      corner[i] = chunk % across * array_.chunk_shape[i];
      chunk /= across;
    }
    return corner;
  }

  std::unique_ptr<Chunk> Load(size_t chunk) const {
    if (!dataset_) return ReadChunk(array_, (*places_)[band_ * chunks_.size() + chunk], is_frugal_);
    uint32_t skipped_filters = 0;
    Buffer stored = AskLibrary(dataset_->id(), CornerOf(chunk), skipped_filters);
    return stored ? DecodeChunk(array_, std::move(stored), skipped_filters)
                  : ReadChunk(array_, ChunkPlace(), is_frugal_);
  }

  /// The stored bytes, or nothing if the chunk was never written.
  Buffer AskLibrary(hid_t dataset, const Coordinates& corner, uint32_t& skipped_filters) const {
    const Lock lock;
    hsize_t size = 0;
    try {
      Checked(H5Dget_chunk_storage_size(dataset, corner.data(), &size));
    } catch (const Error& error) {
      if (!std::string_view(error.what()).ends_with("not allocated")) throw;
    }
    if (size == 0) return {};
    if (size > array_.holder->Size()) FailAsDamagedChunk("it is larger than the file");
    Buffer stored = Buffer::Allocate(size);
#if H5_VERSION_GE(2, 0, 0)
    size_t room = size;
    Checked(H5Dread_chunk2(dataset, H5P_DEFAULT, corner.data(), &skipped_filters, stored.data(),
                           &room));
#else
    Checked(H5Dread_chunk(dataset, H5P_DEFAULT, corner.data(), &skipped_filters, stored.data()));
#endif
    return stored;
  }

  /// Copies some of a chunk's rows to their part of whole rows at `out`.
  void Copy(size_t chunk, RowRange rows, char* out) const {
    const int64_t row_bytes = array_.chunk_bytes / array_.chunk_rows();
    const int64_t per_row = row_bytes / array_.element_bytes;
    if (std::equal(array_.shape.begin() + 1, array_.shape.end(), array_.chunk_shape.begin() + 1)) {
      return chunks_[chunk]->CopyTo(rows.begin * per_row, rows.size() * per_row, out);
    }
    const Buffer part = Buffer::Allocate(rows.size() * row_bytes);
    chunks_[chunk]->CopyTo(rows.begin * per_row, rows.size() * per_row, part.data());
    Scatter({CornerOf(chunk), rows.size(), row_bytes}, 1, part.data(), row_bytes, out,
            array_.row_type.size);
  }

  struct Tile {
    Coordinates corner;
    int64_t rows;
    int64_t row_bytes;
  };

  /// `from` and `to` are in the first row, at blocks that span this dimension and the later ones.
  void Scatter(const Tile& tile, size_t dimension, const char* from, int64_t from_bytes, char* to,
               int64_t to_bytes) const {
    const int64_t from_step = from_bytes / array_.chunk_shape[dimension];
    const int64_t to_step = to_bytes / array_.shape[dimension];
    const auto first = static_cast<int64_t>(tile.corner[dimension]);
    const int64_t count = std::min(array_.chunk_shape[dimension], array_.shape[dimension] - first);
    to += first * to_step;
    if (dimension + 1 == array_.shape.size()) {
      return CopyPieces(from, tile.row_bytes, to, array_.row_type.size, count * to_step, tile.rows);
    }
    for (int64_t i = 0; i < count; ++i) {
      Scatter(tile, dimension + 1, from + i * from_step, from_step, to + i * to_step, to_step);
    }
  }

  const StoredArray& array_;
  const std::vector<ChunkPlace>* places_;
  std::optional<Object> dataset_;  // In place of them.
  bool is_frugal_;
  int64_t band_ = -1;
  std::vector<std::unique_ptr<Chunk>> chunks_;
};

class LibraryCursor final : public ArrayCursor {
 public:
  LibraryCursor(const StoredArray& array, RowRange rows) : array_(array) {
    const Lock lock;
    {
      const Object dataset = array.Reopen();
      if (array.is_virtual) VirtualSources(dataset, rows);
      type_ = array.TypeInMemory(dataset);
    }
    // A cache that holds a band keeps the library from decoding its chunks again for each batch.
    const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
    Checked(H5Pset_chunk_cache(*access, 4 * array.chunks_per_band() + 521,
                               2 * array.band_bytes() + kMiB, /*rdcc_w0=*/1));
    dataset_ = Handle(H5Dopen2(Object::Root(array.file).id(), array.path.c_str(), *access));
  }

  Buffer Read(RowRange rows) override {
    Buffer bytes = Buffer::Filled(rows.size() * array_.row_type.size, 0);
    const Lock lock;
    const Coordinates first{static_cast<hsize_t>(rows.begin)};
    Coordinates counts{};
    std::ranges::copy(array_.shape, counts.begin());
    counts[0] = rows.size();
    const Handle in_file(H5Dget_space(*dataset_));
    Checked(H5Sselect_hyperslab(*in_file, H5S_SELECT_SET, first.data(), nullptr, counts.data(),
                                nullptr));
    const Handle in_memory(
        H5Screate_simple(static_cast<int>(array_.shape.size()), counts.data(), nullptr));
    Checked(H5Dread(*dataset_, *type_, *in_memory, *in_file, H5P_DEFAULT, bytes.data()));
    if (!array_.has_variable_values) return bytes;
    const auto reclaim = [bytes, type = type_, in_memory](char* values) {
      const Lock later;
      H5Treclaim(*type, *in_memory, H5P_DEFAULT, values);
    };
    return {bytes.data(), bytes.size(), Owner(bytes.data(), reclaim)};
  }

 private:
  const StoredArray& array_;
  Handle dataset_;
  Handle type_;
};

}  // namespace

std::unique_ptr<ArrayCursor> ArrayCursor::Over(const StoredArray& array, RowRange rows,
                                               bool is_frugal) {
  if (array.access == StoredArray::kContiguous) return std::make_unique<ContiguousCursor>(array);
  if (array.access == StoredArray::kChunked) return std::make_unique<ChunkCursor>(array, is_frugal);
  return std::make_unique<LibraryCursor>(array, rows);
}

}  // namespace riffle::hdf5
