#include "io/hdf5/chunk.h"

#include <isa-l/igzip_lib.h>

#include "base/byte_size.h"
#include "io/hdf5/decode.h"

namespace riffle::hdf5 {
namespace {

class UnwrittenChunk final : public Chunk {
 public:
  explicit UnwrittenChunk(std::string_view fill) : fill_(fill) {}

  void CopyTo(int64_t /*first*/, int64_t count, char* out) override {
    CopyPieces(fill_.data(), 0, out, std::ssize(fill_), std::ssize(fill_), count);
  }

 private:
  std::string_view fill_;
};

class UnfilteredChunk final : public Chunk {
 public:
  UnfilteredChunk(const StoredArray& array, int64_t address) : array_(array), address_(address) {}

  void CopyTo(int64_t first, int64_t count, char* out) override {
    const int64_t size = array_.element_bytes;
    array_.holder->ReadAt(address_ + first * size, out, count * size);
  }

 private:
  const StoredArray& array_;
  int64_t address_;
};

/// A shuffle is undone only as elements are copied out, which saves a pass over them.
class WholeChunk final : public Chunk {
 public:
  WholeChunk(Buffer bytes, int64_t element_bytes, bool is_shuffled)
      : bytes_(std::move(bytes)), size_(element_bytes), is_shuffled_(is_shuffled) {}

  void CopyTo(int64_t first, int64_t count, char* out) override {
    if (is_shuffled_) {
      Unshuffle(bytes_.data() + first, std::ssize(bytes_.view()) / size_, size_, count, out);
    } else {
      std::memcpy(out, bytes_.data() + first * size_, count * size_);
    }
  }

  bool is_whole() const override { return true; }

 private:
  Buffer bytes_;
  int64_t size_;
  bool is_shuffled_;
};

/// A place in a chunk's zlib stream. A copy goes on from there by itself.
class Inflater {
 public:
  static constexpr int64_t kStepBytes = 32 * kKiB;

  Inflater(const File& file, int64_t begin, int64_t end) : file_(&file), next_(begin), end_(end) {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_ZLIB;
  }

  /// Moves on to a position in the inflated bytes.
  void SkipTo(int64_t position) {
    if (position_ >= position) return;
    const Buffer skipped = Buffer::Allocate(4 * kStepBytes);
    while (position_ < position) {
      Read(skipped.data(), std::min(position - position_, 4 * kStepBytes));
    }
  }

  void Read(char* out, int64_t size) {
    if (Inflate(out, size) != size) FailAsDamagedChunk("it is too short");
  }

  /// Has the stream's checksum verified.
  void Finish() {
    if (char more = 0; Inflate(&more, 1) != 0) FailAsDamagedChunk("it is too long");
  }

 private:
  int64_t Inflate(char* out, int64_t size) {
    state_.next_out = reinterpret_cast<uint8_t*>(out);
    state_.avail_out = size;
    while (state_.avail_out > 0 && state_.block_state != ISAL_BLOCK_FINISH) {
      if (state_.avail_in == 0 && next_ < end_) {
        input_ = file_->ReadAt(next_, std::min(end_ - next_, kStepBytes));
        next_ += std::ssize(input_.view());
        state_.next_in = input_.as<uint8_t>();
        state_.avail_in = input_.size();
      }
      const std::pair before(state_.avail_in, state_.avail_out);
      if (isal_inflate(&state_) != ISAL_DECOMP_OK ||
          (before == std::pair(state_.avail_in, state_.avail_out) &&
           state_.block_state != ISAL_BLOCK_FINISH)) {
        FailAsDamagedChunk("it is not valid deflate data");
      }
    }
    position_ += size - state_.avail_out;
    return size - state_.avail_out;
  }

  const File* file_;
  int64_t next_;
  int64_t end_;
  int64_t position_ = 0;
  Buffer input_;
  inflate_state state_;
};

/// Holds a place in the stream for each plane of a shuffled chunk, and none of its elements. A
/// first pass finds these places and verifies the stream.
class StreamedChunk final : public Chunk {
 public:
  static int64_t BytesFor(int64_t planes) {
    return planes * static_cast<int64_t>(sizeof(Inflater) + Inflater::kStepBytes);
  }

  StreamedChunk(const StoredArray& array, int64_t address, int64_t stored_bytes, int64_t planes)
      : plane_bytes_(array.chunk_bytes / planes), bytes_per_element_(array.element_bytes / planes) {
    const auto scout = std::make_unique<Inflater>(*array.holder, address, address + stored_bytes);
    planes_.reserve(planes);
    for (int64_t plane = 1; plane <= planes; ++plane) {
      planes_.push_back(*scout);
      scout->SkipTo(plane * plane_bytes_);
    }
    scout->Finish();
  }

  void CopyTo(int64_t first, int64_t count, char* out) override {
    const int64_t bytes = count * bytes_per_element_;
    const int64_t planes = std::ssize(planes_);
    const Buffer parts = Buffer::Allocate(bytes * planes);
    for (int64_t plane = 0; plane < planes; ++plane) {
      planes_[plane].SkipTo(plane * plane_bytes_ + first * bytes_per_element_);
      planes_[plane].Read(parts.data() + plane * bytes, bytes);
    }
    Unshuffle(parts.data(), bytes, planes, bytes, out);
  }

 private:
  int64_t plane_bytes_;
  int64_t bytes_per_element_;  // In one plane.
  std::vector<Inflater> planes_;
};

std::vector<const Filter*> AppliedFilters(const StoredArray& array, uint32_t skipped) {
  std::vector<const Filter*> applied;
  for (const Filter& filter : array.filters) {
    if ((skipped & 1) == 0) applied.push_back(&filter);
    skipped >>= 1;
  }
  return applied;
}

/// The planes of a chunk that was deflated, perhaps after a shuffle and before a checksum; or 0.
int64_t PlanesToStream(std::span<const Filter* const> filters, int64_t element_bytes) {
  const bool is_shuffled = filters.front()->ShufflesValuesOf(element_bytes);
  if (is_shuffled) filters = filters.subspan(1);
  const bool is_deflated =
      !filters.empty() && filters[0]->id == H5Z_FILTER_DEFLATE &&
      (filters.size() == 1 || (filters.size() == 2 && filters[1]->id == H5Z_FILTER_FLETCHER32));
  return !is_deflated ? 0 : is_shuffled ? element_bytes : 1;
}

}  // namespace

std::unique_ptr<Chunk> ReadChunk(const StoredArray& array, const ChunkPlace& place,
                                 bool is_frugal) {
  if (place.size == 0) return std::make_unique<UnwrittenChunk>(array.fill);
  const auto address = static_cast<int64_t>(place.address);
  if (address < 0 || address > array.holder->Size() - place.size) {
    FailAsDamagedChunk("it lies beyond the end of the file");
  }
  const std::vector<const Filter*> filters = AppliedFilters(array, place.skipped_filters);
  if (filters.empty() && place.size == array.chunk_bytes) {
    return std::make_unique<UnfilteredChunk>(array, address);
  }
  const int64_t planes =
      is_frugal && !filters.empty() ? PlanesToStream(filters, array.element_bytes) : 0;
  if (planes > 0 && 2 * StreamedChunk::BytesFor(planes) < array.chunk_bytes) {
    return std::make_unique<StreamedChunk>(array, address, place.size, planes);
  }
  return DecodeChunk(array, array.holder->ReadAt(address, place.size), place.skipped_filters);
}

std::unique_ptr<Chunk> DecodeChunk(const StoredArray& array, Buffer stored,
                                   uint32_t skipped_filters) {
  const std::vector<const Filter*> filters = AppliedFilters(array, skipped_filters);
  const bool is_shuffled = !filters.empty() && filters[0]->ShufflesValuesOf(array.element_bytes);
  for (size_t i = filters.size(); i > (is_shuffled ? 1 : 0); --i) {
    stored = filters[i - 1]->Undo(stored, array.chunk_bytes);
  }
  if (stored.size() != array.chunk_bytes) FailAsDamagedChunk("its size is wrong");
  return std::make_unique<WholeChunk>(std::move(stored), array.element_bytes, is_shuffled);
}

}  // namespace riffle::hdf5
